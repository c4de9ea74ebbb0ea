// The one search: which of these items, switched to bad, fail the test?
//
// It starts by trusting the test: answers are repeatable, and more bad items never repair a failure. That makes
// prefix search sound and lets many verdicts be inferred. Every real run is checked against that trust. On a
// contradiction, the two mixes involved are repeated. If both keep their verdicts, one bad item hides another's
// fault: inference stops and delta debugging takes over. If either changes, the test is flaky.
import { present } from "../model/collections.js";
import type { Verdict } from "../model/run.js";
import { Contradiction, Ledger, type Selection, without } from "./ledger.js";
import { findAll, type Findings } from "./repeatable.js";

/** All that the search knows of the world. Each call is a real run. */
export type Oracle<Item> = (bad: readonly Item[]) => Promise<Verdict>;

export interface SearchOptions {
  strategy?: "auto" | "bisect" | "ddmin";
  first?: boolean;
  /** Whether a bad end that has passed `passes` times should be tried again. */
  repeatBadEnd?: (passes: number) => boolean;
  onNarrowed?: (suspects: number) => void;
}

export interface Group<Item> {
  members: Item[];
  /** The test cannot tell without one of the members, so that one may be innocent. */
  inseparable: boolean;
}

export type SearchResult<Item> =
  | { outcome: "found"; groups: Group<Item>[]; restPasses?: boolean; setAside: Item[]; monotone: boolean }
  | { outcome: "clean"; passes: number }
  | { outcome: "untestable" | "flaky" | "not monotone" };

/** Runs of each of two contradicting mixes before they count as repeatable. */
const CONTRADICTION_RUNS = 5;

/** Both ends, the binary search, the confirmation and the rest. */
export function expectedRuns(items: number): number {
  return items <= 1 ? 2 : Math.ceil(Math.log2(items)) + 4;
}

/** The caller has seen the mix with nothing bad pass. */
export async function search<Item>(
  items: readonly Item[],
  oracle: Oracle<Item>,
  { strategy = "auto", first = false, repeatBadEnd = () => false, onNarrowed = () => {} }: SearchOptions = {},
): Promise<SearchResult<Item>> {
  const named = (selection: Selection): Item[] => selection.map((index) => present(items[index]));
  const ledger = new Ledger((selection) => oracle(named(selection)));
  const all = [...items.keys()];
  const findings: Findings = { groups: [], setAside: [] };

  try {
    let verdict = await ledger.observe(all);

    while (verdict === "pass" && all.length > 0 && repeatBadEnd(ledger.tally(all).pass))
      verdict = await ledger.run(all);
    if (verdict === "pass") return { outcome: "clean", passes: ledger.tally(all).pass };

    try {
      await findAll(ledger, all, findings, { useDdmin: strategy === "ddmin", first, onNarrowed });
    } catch (error) {
      if (!(error instanceof Contradiction)) throw error;
      await proveRepeatable(ledger, error);
      if (strategy === "bisect") return { outcome: "not monotone" };
      await findAll(ledger, all, findings, { useDdmin: true, first, onNarrowed });
    }
  } catch (error) {
    if (!(error instanceof Contradiction)) throw error;
    return { outcome: "flaky" };
  }

  if (findings.groups.length === 0) return { outcome: "untestable" };
  const groups = findings.groups.map((group) => ({
    members: named(group),
    inseparable: group.some((member) => ledger.tally(without(group, [member])).skip > 0),
  }));
  const { restPasses, setAside } = findings;
  return { outcome: "found", groups, restPasses, setAside: named(setAside), monotone: ledger.trust === "monotone" };
}

/** Throws a `Contradiction` if the test is flaky. */
async function proveRepeatable(ledger: Ledger, contradiction: Contradiction): Promise<void> {
  if (contradiction.passed === contradiction.failed) throw contradiction;
  ledger.trust = "repeatable";
  for (let runs = 2; runs <= CONTRADICTION_RUNS; runs++) {
    await ledger.repeat(contradiction.passed, runs);
    await ledger.repeat(contradiction.failed, runs);
  }
}

// The search for the flags that cure a culprit, or that bring it about.

import { thoseThatBuild } from "../build/those-that-build.js";
import { allEnded } from "../model/collections.js";
import { OutOfRuns } from "../model/errors.js";
import type { Verdict } from "../model/run.js";
import type { Option, Side } from "../model/unit.js";
import { search } from "../search/search.js";
import type { Switches } from "../toolchain/diagnosis/diagnosis.js";
import { onlyIn, undoing } from "../toolchain/diagnosis/remedies.js";
import { spelling } from "../toolchain/dialect.js";
import type { Subject } from "./subject.js";

export function switchesOf(
  { diagnosis, commands: { good, bad }, session }: Subject,
  floor: readonly Option[] = [],
): Promise<Switches> {
  const named = onlyIn(bad.options, good.options);
  const plain = { triggers: named, undoings: named.map(undoing).filter((option) => option !== undefined), others: [] };
  return (
    diagnosis?.switches([...good.options, ...floor], bad.options, (words) => session.plan.toolchains.ask(bad, words)) ??
    Promise.resolve(plain)
  );
}

const INVERTED: Record<Verdict, Verdict> = { pass: "fail", fail: "pass", skip: "skip" };

/** For the search for a cure, in which a pass is what is sought. */
export const inverted = (verdict: Verdict): Verdict => INVERTED[verdict];

/** The fewest of `items` for which `verdictOf` fails. */
export async function fewest<Item>(
  items: readonly Item[],
  verdictOf: (some: readonly Item[]) => Promise<Verdict>,
): Promise<Item[] | undefined> {
  if (items.length === 0) return undefined;
  const result = await search(items, verdictOf, { first: true, trusted: true });
  if (result.outcome === "unfinished") throw new OutOfRuns(result.reason);
  return result.outcome === "found" ? result.groups[0]?.members : undefined;
}

/** Each option once. */
export function accepted({ session, units }: Subject, options: readonly Option[], side: Side): Promise<Option[]> {
  const distinct = [...new Map(options.map((option) => [spelling(option), option])).values()];
  return thoseThatBuild(distinct, (added) =>
    allEnded(units.map((unit) => session.builder.compiler.changed(unit, side, { added }))),
  );
}

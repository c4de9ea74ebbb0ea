// Finds every culprit of a test that fails only now and then.
//
// A failure is proof only if the good build never fails. The closing passes of the rest show that too, because the rest
// is run until a rate as low as any culprit's own would have shown. An innocent that failed by chance has the good
// build's rate, so the rest fails as well, and then the good build itself is put to the same test.

import { OutOfRuns } from "../model/errors.js";
import { type Evidence, passesNeeded } from "../model/odds.js";
import { Ledger, type Selection, without } from "./ledger.js";
import { noisyBoundary } from "./noisy-boundary.js";
import { type OnNarrowed, prefixSearch, type Questions } from "./prefix.js";
import { type Findings, remainders } from "./repeatable.js";

const LEAST_FAILURES = 3;
const MOST_RUNS_OF_A_GROUP = 400;

/** The mix with nothing bad has failed. */
export class GoodEndFails extends Error {}

export interface NoisyMethod {
  first: boolean;
  confidence?: number;
  /** What the level above saw of the failure rate. */
  prior: Evidence;
  onNarrowed: OnNarrowed;
}

/** Takes over `findings` and the ledger from the repeatable search. */
export async function findAllNoisy(
  ledger: Ledger,
  all: Selection,
  findings: Findings,
  method: NoisyMethod,
): Promise<void> {
  ledger.trust = "none";
  const { groups } = findings;
  // The runs that led to a group flatter its rate. Beside another culprit, that is how an innocent would get through.
  const evidenceOf = (group: Selection): Evidence =>
    groups.length > 1 ? repeatsOf(ledger, group) : ledger.evidenceFor(group);
  const needed = (): number =>
    Math.max(...groups.map((group) => passesNeeded(evidenceOf(group), method.confidence, true)));
  const checkGoodEnd = async (): Promise<void> => {
    if (await ledger.everFails([], groups.length > 0 ? needed() : 0)) throw new GoodEndFails();
  };
  const accept = async (failing: Selection): Promise<void> => {
    const group = (await minimised(ledger, failing, method.confidence)).toSorted((a, b) => a - b);
    if (!groups.some((other) => without(other, group).length === 0)) groups.push(group);
    for (const each of groups) await failAgain(ledger, each, () => evidenceOf(each));
  };

  findings.restPasses = undefined;
  for (const group of groups.splice(0)) await accept(group);
  while (!(method.first && groups.length > 0)) {
    const suspects = without(all, findings.setAside);
    const failing = await failureIn(ledger, remainders(suspects, groups), groups.length > 0 ? needed() : 1);
    if (!failing) {
      findings.restPasses = ledger.tally(without(suspects, groups.flat())).pass > 0;
      return;
    }
    await checkGoodEnd();
    const questions: Questions = {
      boundary: (prefixes) => noisyBoundary(ledger, prefixes, groups, method),
      failureWithin: (forced) => Promise.resolve(ledger.smallestFailure(forced)),
    };
    await accept((await prefixSearch(failing, questions)).group);
  }
  await checkGoodEnd();
}

async function failureIn(ledger: Ledger, mixes: readonly Selection[], passes: number): Promise<Selection | undefined> {
  for (const mix of mixes) {
    if (ledger.smallestFailure(mix) ?? (await ledger.everFails(mix, passes))) return ledger.smallestFailure(mix);
  }
  return undefined;
}

/** Drops each member without which the group is seen to fail. */
async function minimised(ledger: Ledger, group: Selection, confidence: number | undefined): Promise<Selection> {
  if (group.length === 0) throw new GoodEndFails();
  if (group.length === 1) return group;
  const own = (): Evidence => repeatsOf(ledger, group);
  await failAgain(ledger, group, own);
  const smaller = await failureIn(
    ledger,
    group.map((member) => without(group, [member])),
    passesNeeded(own(), confidence, true),
  );
  return smaller ? minimised(ledger, smaller, confidence) : group;
}

/** Runs the group until it has failed by itself, and often enough to give a rate. */
async function failAgain(ledger: Ledger, group: Selection, evidence: () => Evidence): Promise<void> {
  const tally = ledger.tally(group);
  while (tally.fail === 0 || evidence().fails < LEAST_FAILURES) {
    if (tally.pass + tally.skip >= MOST_RUNS_OF_A_GROUP)
      throw new OutOfRuns("The failure is too rare to be confirmed.");
    await ledger.runBatch(group);
  }
}

/** The runs of this very mix, but for the failure that singled it out. */
function repeatsOf(ledger: Ledger, group: Selection): Evidence {
  const { fail, pass } = ledger.tally(group);
  return { fails: Math.max(0, fail - 1), passes: pass };
}

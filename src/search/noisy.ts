// Finds every culprit of a test that fails only now and then.
//
// A failure is proof only if the good build never fails. The closing passes of the rest show that too: they go on until
// the culprit explains the runs far better than chance does. An innocent that failed by chance has the good build's
// rate, so the rest fails as well, and then the good build itself is put to the same test.

import { present } from "../model/collections.js";
import { OutOfRuns } from "../model/errors.js";
import { DEFAULT_CONFIDENCE, oddsAgainstChance, passesNeeded, type Evidence } from "../model/odds.js";
import { Ledger, without, type Selection } from "./verdict-cache.js";
import { noisyBoundary } from "./noisy-boundary.js";
import { prefixSearch, type OnNarrowed, type Questions } from "./prefix.js";
import { remainders, type Findings } from "./repeatable.js";

const LEAST_FAILURES = 3;
const MOST_RUNS_OF_A_GROUP = 400;
/** The share of flaky tests thought to fail in the good build too. */
const CHANCE_SHARE = 0.3;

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

  // Several groups have had fair repeats, and a level above has made this test already.
  const failsByChance = async (other: Selection): Promise<boolean> =>
    groups.length === 1 &&
    method.prior.passes === 0 &&
    (await contrast(ledger, present(groups[0]), other, all.length, method.confidence));

  findings.restPasses = undefined;
  for (const group of groups.splice(0)) await accept(group);
  while (!(method.first && groups.length > 0)) {
    const suspects = without(all, findings.setAside);
    const failing = await failureIn(ledger, remainders(suspects, groups), groups.length > 0 ? needed() : 1);
    if (!failing) {
      const rest = without(suspects, groups.flat());
      if (await failsByChance(rest)) continue;
      findings.restPasses = ledger.tally(rest).pass > 0;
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
  if (await failsByChance([])) throw new GoodEndFails();
}

/** Runs the group and a mix without it until chance is no likely reason for the failures. Says if that mix fails. */
async function contrast(
  ledger: Ledger,
  group: Selection,
  other: Selection,
  items: number,
  confidence = DEFAULT_CONFIDENCE,
): Promise<boolean> {
  const { fail, skip } = ledger.tally(other);
  for (let runs = 0; runs < MOST_RUNS_OF_A_GROUP && ledger.tally(other).skip === skip; runs += ledger.jobs) {
    const own = ledger.evidenceFor(group);
    const elsewhere = ledger.evidenceFor([]).passes - own.passes;
    if (oddsAgainstChance(own, elsewhere, items ** group.length) * (1 - confidence) >= CHANCE_SHARE) break;
    // One run in three on the group raises the odds fastest.
    await ledger.runBatch(2 * (own.fails + own.passes) < elsewhere ? group : other);
    if (ledger.tally(other).fail > fail) return true;
  }
  return false;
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

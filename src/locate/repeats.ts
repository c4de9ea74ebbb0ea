// A search takes a test to be repeatable until a run says otherwise. The levels below build on its answer, so they
// look again: a failure that the good build has too would make everything that they find an accident.

import type { Culprit } from "../model/culprit.js";
import { FlakyGoodBuild } from "../model/errors.js";
import { GOOD_MIX } from "../model/mix.js";
import { passesNeeded } from "../model/odds.js";
import { GOOD_BUILD } from "../model/run.js";
import type { Session } from "../session/session.js";

/** The culprit with the evidence of `repeats` more runs. Throws if one passes and the good build then fails. */
export async function repeated(session: Session, culprit: Culprit, repeats: number): Promise<Culprit> {
  if (culprit.counts.passes > 0) return culprit;
  const counts = { ...culprit.counts };
  for (let runs = 0; runs < repeats && counts.passes === 0; runs++) {
    const { verdict } = await session.run(culprit.mix, { step: "check", mix: "the failing mix again" });
    if (verdict !== "skip") counts[verdict === "fail" ? "fails" : "passes"]++;
  }
  if (counts.passes > 0) {
    // The failures that singled it out flatter its rate, so they do not count here.
    const own = { fails: counts.fails - culprit.counts.fails + 1, passes: counts.passes };

    const { verdict, log } = await session.run(GOOD_MIX, GOOD_BUILD, passesNeeded(own, session.options.confidence));
    if (verdict === "fail") throw new FlakyGoodBuild(`The log of a failing run is ${log}`);
  }
  return { ...culprit, counts };
}

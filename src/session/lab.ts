import type { Builder } from "../build/builder.js";
import type { Options } from "../config/schema.js";
import { outcomeOf } from "../locate/search-space.js";
import { allEnded, present } from "../model/collections.js";
import type { Culprit } from "../model/culprit.js";
import type { Emit } from "../model/events.js";
import type { Mix } from "../model/mix.js";
import { passesNeeded } from "../model/odds.js";
import type { Run } from "../model/run.js";
import type { SearchOptions } from "../search/search.js";
import type { Scratch } from "../store/scratch.js";
import type { About, Trials } from "../trial/trials.js";

/** What a level needs to go on from a culprit. */
export interface Lab {
  builder: Builder;
  trials: Trials;
  scratch: Scratch;
  options: Options;
  emit: Emit;
  /** Adds a sentence to the report. */
  note(text: string): void;
}

export function searchOptionsOf({ strategy, first, confidence, testJobs }: Options): SearchOptions {
  return { strategy, first, confidence, jobs: testJobs };
}

/** How often a mix must pass to show that it lacks this culprit's fault. */
export function passesFor({ options }: Lab, { counts, isThreaded }: Culprit): number {
  return passesNeeded(counts, options.confidence, counts.passes > 0 || isThreaded === true);
}

/** For a search inside a culprit, whose failure may be known to be flaky. */
export function searchOptionsWithin(lab: Lab, culprit: Culprit): SearchOptions {
  const needed = passesFor(lab, culprit);
  return { ...searchOptionsOf(lab.options), prior: culprit.counts, repeatBadEnd: (passes) => passes < needed };
}

/** One experiment: runs the mix until it fails, or has passed `passes` times. */
export async function experiment({ trials, emit, options }: Lab, mix: Mix, about: About, passes: number): Promise<Run> {
  emit({ type: "working", text: `${about.step}: ${about.mix}` });
  for (let left = passes; ;) {
    const batch = Math.min(left, options.testJobs ?? 1);
    const runs = await allEnded(Array.from({ length: batch }, () => trials.run(mix, about)));
    const run =
      runs.find(({ verdict }) => verdict === "fail") ??
      runs.find(({ verdict }) => verdict === "skip") ??
      present(runs[0]);
    if (run.verdict === "pass" && (left -= batch) > 0) continue;
    emit({ type: "run", text: `${about.mix}: ${outcomeOf(run)}`, repeat: false });
    return run;
  }
}

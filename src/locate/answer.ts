import type { Culprit } from "../model/culprit.js";
import type { Report } from "../model/report.js";

/** What the search for files has come to. */
export interface Answer extends Pick<
  Report,
  "outcome" | "reason" | "restPasses" | "ruledOut" | "rates" | "smallestFailing"
> {
  culprits: Culprit[];
}

export const inconclusive = (reason: string): Answer => ({ outcome: "inconclusive", reason, culprits: [] });

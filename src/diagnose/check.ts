import type { Details, Evidence } from "../model/evidence.js";
import type { Mistake } from "../model/mistakes.js";
import type { Fault } from "../model/report.js";
import type { Subject } from "./subject.js";
import { isProved } from "./verdict.js";

/** Evidence, before the name of its check is added. */
export type Result = Omit<Evidence, "check">;

/** All that the checks before this one have shown. */
export interface Known extends Details {
  evidence: readonly Evidence[];
  /** Of the other culprits. Many often have one cause. */
  earlier: readonly Details[];
}

/** One question about a culprit. `checks/index.ts` puts them in order. */
export interface Check {
  id: string;
  /** False if the question does not arise, or is answered already. */
  applies?(subject: Subject, known: Known): boolean;
  /** Why it cannot run here, for the report. */
  unavailable?(subject: Subject): string | undefined;
  run(subject: Subject, known: Known): Promise<Result[]> | Result[];
}

type More = Pick<Result, "at" | "between" | "mistake" | "shows" | "refutedBy" | "suggests" | "mayBeHarmless">;

export const proof = (implies: Fault, text: string, more?: More): Result => ({
  result: "found",
  implies,
  proof: true,
  text,
  ...more,
});

export const hint = (implies: Fault, text: string, more?: More): Result => ({
  result: "found",
  implies,
  proof: false,
  text,
  ...more,
});

/** It says nothing about whose fault it is. */
export const fact = (text: string | undefined, shows?: Details): Result => ({
  result: "found",
  proof: false,
  text,
  shows,
});

export const clean = (implies: Fault | undefined, text?: string): Result => ({
  result: "clean",
  implies,
  proof: false,
  text,
});

export const noAnswer = (implies: Fault | undefined, text: string | undefined): Result => ({
  result: "no answer",
  implies,
  proof: false,
  text,
});

/** For a check that finds these kinds, or any: it applies until a proof has a line, and is of a kind that the cure excuses. */
export const isOpen =
  (...kinds: Mistake[]) =>
  (_: Subject, { evidence, remedy }: Known): boolean => {
    if (isProved(evidence, "flags") || isProved(evidence, "race")) return false;
    const placed = evidence.filter((each) => each.proof && each.at && !each.mayBeHarmless);
    if (placed.length === 0) return true;
    const excused = remedy?.mistakes ?? [];
    return (
      !placed.some(({ mistake }) => mistake && excused.includes(mistake)) &&
      kinds.some((kind) => excused.includes(kind))
    );
  };

/** For a costly check, which is not worth its time beside a proof that only may be harmless. */
export const isUnproved =
  (...kinds: Mistake[]) =>
  (subject: Subject, known: Known): boolean =>
    isOpen(...kinds)(subject, known) && !known.evidence.some(({ proof, mayBeHarmless }) => proof && mayBeHarmless);

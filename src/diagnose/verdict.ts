// The only place that decides whose fault it is. The order of the evidence does not matter.
//
// A proof decides, and a hint never does. Nothing proves a compiler wrong, so that takes several things together: every
// check for a mistake in the source ran and found none, the failure outlasts every promise that the source makes, one pass brings it about,
// and another compiler does the same work on the code and passes.

import type { Evidence } from "../model/evidence.js";
import type { Fault } from "../model/report.js";

/** Whether a check has proved this fault, or any. */
export const isProved = (evidence: readonly Evidence[], fault?: Fault): boolean =>
  evidence.some(({ result, proof, implies }) => result === "found" && proof && (fault ?? implies) === implies);

export const gave = (evidence: readonly Evidence[], id: string, wanted: Evidence["result"]): boolean =>
  evidence.some(({ check, result }) => check === id && result === wanted);

/** Everything so far points away from the source and to the compiler. */
export function suspectsCompiler(evidence: readonly Evidence[]): boolean {
  const isSettled = ({ result, refutedBy }: Evidence): boolean =>
    result === "clean" || (refutedBy !== undefined && gave(evidence, refutedBy, "clean"));
  return (
    evidence.every((each) => each.implies === undefined || each.implies === "compiler" || isSettled(each)) &&
    gave(evidence, "sanitizers", "clean") &&
    evidence.some(({ shows }) => shows?.pass) &&
    evidence.some(({ result, implies }) => result === "found" && implies === "compiler")
  );
}

export function verdict(evidence: readonly Evidence[]): Fault {
  // Giving up fast arithmetic also stops vectorisation, which can hide a crash that has another cause.
  const isPermitted = isProved(evidence, "flags") && !gave(evidence, "crash", "found");
  if (isProved(evidence, "source") && !isPermitted) return "source";
  if (isProved(evidence, "race")) return "race";
  if (isProved(evidence, "flags")) return "flags";
  return suspectsCompiler(evidence) && gave(evidence, "unseen code", "clean") && gave(evidence, "promises", "clean")
    ? "compiler"
    : "unknown";
}

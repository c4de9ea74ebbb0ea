// The only place that decides whose fault it is. The order of the evidence does not matter to that.
//
// A proof decides, and a hint never does. Only its own crash proves a compiler wrong. Otherwise that takes several things
// together: every check for a mistake in the source ran and found none, the failure outlasts every promise that the source makes, one pass brings it about,
// and another compiler does the same work on the code and passes.

import { detailsOf, type Evidence } from "../model/evidence.js";
import type { Mistake } from "../model/mistakes.js";
import type { Position } from "../model/position.js";
import type { Fault } from "../model/report.js";

/** Whether a check has proved this fault, or any. */
export const isProved = (evidence: readonly Evidence[], fault?: Fault): boolean =>
  evidence.some(({ result, proof, implies }) => result === "found" && proof && (fault ?? implies) === implies);

export const gave = (evidence: readonly Evidence[], id: string, wanted: Evidence["result"]): boolean =>
  evidence.some(({ check, result }) => check === id && result === wanted);

export const isRefuted = ({ refutedBy }: Evidence, evidence: readonly Evidence[]): boolean =>
  refutedBy !== undefined && gave(evidence, refutedBy, "clean");

/** Everything so far points away from the source and to the compiler. */
export function suspectsCompiler(evidence: readonly Evidence[]): boolean {
  const isSettled = (each: Evidence): boolean => each.result === "clean" || isRefuted(each, evidence);
  return (
    evidence.every((each) => each.implies === undefined || each.implies === "compiler" || isSettled(each)) &&
    gave(evidence, "sanitizers", "clean") &&
    evidence.some(({ shows }) => shows?.pass) &&
    evidence.some(({ result, implies }) => result === "found" && implies === "compiler")
  );
}

export function verdict(evidence: readonly Evidence[]): Fault {
  if (isProved(evidence, "compiler")) return "compiler";
  // Giving up fast arithmetic also stops vectorisation, which can hide a crash that has another cause.
  const isPermitted = isProved(evidence, "flags") && !gave(evidence, "crash", "found");
  if (isProved(evidence, "source") && !isPermitted) return "source";
  if (isProved(evidence, "race")) return "race";
  if (isProved(evidence, "flags")) return "flags";
  return suspectsCompiler(evidence) && gave(evidence, "unseen code", "clean") && gave(evidence, "promises", "clean")
    ? "compiler"
    : "unknown";
}

export interface Conclusion {
  fault: Fault;
  likely?: Exclude<Fault, "unknown">;
  mistake?: Mistake;
  at?: Position;
  /** The evidence that names the line. */
  decisive?: Evidence;
}

const BY_WEIGHT = ["source", "race", "flags", "compiler"] as const;

/** The verdict, with the mistake and its line. A program may hold a second, harmless mistake, so one that the cure excuses comes first. */
export function conclusion(evidence: readonly Evidence[]): Conclusion {
  const fault = verdict(evidence);
  const { remedy, likeliest } = detailsOf(evidence);
  const standing = evidence.filter((each) => each.result === "found" && !isRefuted(each, evidence));
  const likely =
    fault === "unknown" ? BY_WEIGHT.find((kind) => standing.some(({ implies }) => implies === kind)) : undefined;
  const blamed = likely ?? fault;
  if (blamed !== "source" && blamed !== "race") return { fault, likely, at: fault === "flags" ? undefined : likeliest };

  const weight = ({ proof, at, mistake, mayBeHarmless, shows }: Evidence): number =>
    16 * Number(proof) +
    8 * Number(at !== undefined) +
    4 * Number(!mayBeHarmless) +
    2 * Number(mistake !== undefined && remedy?.mistakes?.includes(mistake) === true) +
    // Any other finding may be the effect of these.
    Number(mistake === "mismatched-declaration" || shows?.hasOtherCode === true);
  const ranked = standing.filter(({ implies }) => implies === blamed).sort((a, b) => weight(b) - weight(a));
  const [first] = ranked;
  const decisive = first?.at
    ? first
    : ranked.find(({ at, mistake }) => at && (!first?.mistake || mistake === first.mistake));
  // Such an operand's own fault, a null pointer or an index, is only the effect.
  const named = first?.mistake && remedy?.mistakes?.[0] === "short-circuit" ? "short-circuit" : first?.mistake;
  const mistake =
    named ?? decisive?.mistake ?? (likely ? undefined : blamed === "race" ? "data-race" : "undefined-behaviour");
  return { fault, likely, mistake, at: decisive?.at ?? likeliest, decisive };
}

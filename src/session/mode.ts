// A search starts in the way that is quickest and says most. When that way loses the failure or the mix, it starts
// again in one that is closer to the build's own.
import type { PlanSettings } from "../build/plan.js";
import { BuildError, Inconclusive, InputError, MixMissed, Outage } from "../model/errors.js";
import type { Reading } from "../trial/judges/braces.js";

export interface Mode extends PlanSettings {
  /** A D command that compiles several sources is one unit. */
  whole?: boolean;
  /** Every program is mixed, and not only those that the test names. */
  everyProgram?: boolean;
  /** The mixed files are dated ahead, so that no source is newer. */
  postdated?: boolean;
  /** Of the build's own suite, only these tests run. */
  tests?: readonly string[];
  /** Which `{}` in the test command are text, if any are. */
  textBraces?: Reading;
  /** Both sides are the build's own commands. */
  asBuilt?: boolean;
}

/** Which of the changes would make a difference to this search. */
export type Possible = Readonly<Record<Exclude<Change, "tests">, boolean>>;

/** Asks for a new session in another mode. */
export class Restart {
  constructor(
    readonly mode: Mode,
    readonly why?: string,
  ) {}
}

const WHY = {
  whole: "compiling each D command whole, as the build does",
  keepLto: "no failure without link-time optimisation; building with it",
  everyProgram: "the test may run programs that it does not name; mixing them all",
  postdated: "a build tool in the test may go by file times; dating the mixed files ahead",
  tests: "these tests behave differently by themselves; running the whole suite",
} as const;

type Change = keyof typeof WHY;

function changesFor(failure: unknown): Change[] {
  if (failure === "clean") return ["tests", "whole", "keepLto"];
  if (failure instanceof Outage) return [];
  if (failure instanceof BuildError) return ["whole"];
  if (failure instanceof MixMissed) return failure.how === "rebuilt" ? ["postdated"] : ["everyProgram", "postdated"];
  // A stub that is not run as a script, but by an emulator or a debugger, only makes the good build fail.
  return failure instanceof Inconclusive || failure instanceof InputError ? ["everyProgram", "tests"] : [];
}

/** `failure` is an error of the build or the test, or "clean" when the bad build passes. */
export function nextMode(mode: Mode, possible: Possible, failure: unknown): Restart | undefined {
  const change = changesFor(failure).find((key) => (key === "tests" ? mode.tests : possible[key] && !mode[key]));
  if (!change) return undefined;
  return new Restart({ ...mode, [change]: change === "tests" ? undefined : true }, WHY[change]);
}

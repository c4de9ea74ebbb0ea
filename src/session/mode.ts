// A search starts in the way that is quickest and says most. When that way loses the failure or the mix, it starts
// again in one that is closer to the build's own.
import type { PlanSettings } from "../build/plan.js";
import type { Options } from "../config/schema.js";
import { BuildError, Inconclusive, InputError, MixMissed, Outage } from "../model/errors.js";
import type { UnitId } from "../model/unit.js";
import type { Reading } from "../trial/judges/braces.js";

export interface Mode extends PlanSettings {
  /** A D command that compiles several sources is one unit. */
  whole?: boolean;
  /** Every program is mixed, and not only those that the test names. */
  everyProgram?: boolean;
  /** Every step that runs a program of the build is run again, and not only the likely generators. */
  everyGenerator?: boolean;
  /** The mixed files are dated ahead, so that no source is newer. */
  postdated?: boolean;
  /** Of the build's own suite, only these tests run. */
  tests?: readonly string[];
  /** Which `{}` in the test command are text, if any are. */
  textBraces?: Reading;
  /** Both sides are the build's own commands. */
  asBuilt?: boolean;
  /** An object of the user's that is up to date stands for the side whose command made it. */
  usesBuilt?: boolean;
  /** The units that the test was seen to use. Any other that is up to date stays as it was built. */
  running?: readonly UnitId[];
  /** How often later traces have added to those. */
  additions?: number;
  /** Every unit is searched, since leaving some as built has not worked. */
  isWide?: boolean;
}

export const firstMode = ({ exhaustive }: Options): Mode => (exhaustive ? {} : { usesBuilt: true });

/** Which of the changes would make a difference to this search. */
export type Possible = Readonly<Record<Exclude<Change, "tests"> | "withoutBuilt", boolean>>;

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
  stripped: "no answer while the programs keep their symbols; stripping them, as the build does",
  everyProgram: "the test may run programs that it does not name; mixing them all",
  everyGenerator: "more steps of the build run its own programs; running those again for each mix",
  postdated: "a build tool in the test may go by file times; dating the mixed files ahead",
  tests: "the search does not work with only those tests; running the whole suite",
} as const;

type Change = keyof typeof WHY;

function changesFor(failure: unknown): Change[] {
  if (failure === "clean") return ["tests", "whole", "everyGenerator", "keepLto", "stripped"];
  if (failure instanceof Outage) return [];
  if (failure instanceof BuildError) return ["whole"];
  if (failure instanceof MixMissed)
    return failure.how === "rebuilt" ? ["postdated"] : ["everyProgram", "everyGenerator", "postdated"];
  // A stub that is not run as a script, but by an emulator or a debugger, only makes the good build fail.
  return failure instanceof Inconclusive || failure instanceof InputError
    ? ["everyProgram", "tests", "everyGenerator", "stripped"]
    : [];
}

/** `failure` is an error of the build or the test, or "clean" when the bad build passes. */
export function nextMode(mode: Mode, possible: Possible, failure: unknown): Restart | undefined {
  const change = changesFor(failure).find((key) => (key === "tests" ? mode.tests : possible[key] && !mode[key]));
  const hasShortcuts = mode.running !== undefined || possible.withoutBuilt;
  if (hasShortcuts && failure === "clean") return withoutBuilt(mode, "no failure with the objects that you built");
  if (hasShortcuts && !change) {
    if (failure instanceof BuildError) return withoutBuilt(mode, "a side does not build with your objects");
    if (failure instanceof Inconclusive) return withoutBuilt(mode, "no answer with the objects that you built");
    if (mode.running && changesFor(failure).length > 0)
      return widened(mode, "the test does not work with units left as built");
  }
  if (!change) return undefined;
  return new Restart({ ...mode, running: undefined, [change]: change === "tests" ? undefined : true }, WHY[change]);
}

export const widened = (mode: Mode, why: string): Restart =>
  new Restart({ ...mode, running: undefined, isWide: true }, `${why}; searching every unit`);

export const withoutBuilt = (mode: Mode, why: string): Restart =>
  new Restart({ ...mode, running: undefined, usesBuilt: undefined }, `${why}; compiling and searching every unit`);

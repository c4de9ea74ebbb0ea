import { unique } from "../model/collections.js";
import type { Mix, Recipe } from "../model/mix.js";
import type { Site } from "../model/report.js";
import type { Run } from "../model/run.js";
import type { Unit } from "../model/unit.js";

/** One member of a finding that is code. */
export interface Part {
  unit: Unit;
  site: Site;
  /** The symbols whose machine code holds the fault in the bad build, with their clones and fragments. */
  symbols?: readonly string[];
}

/** A culprit, with all that the next level needs to go on from it. */
export interface Finding {
  parts: readonly Part[];
  /** The smallest mix that was seen to fail. Its link is bad only if that is needed. */
  mix: Mix;
  run: Run;
  inseparable?: boolean;
}

export const unitsOf = ({ parts }: Finding): Unit[] => unique(parts.map(({ unit }) => unit));

export function withRecipes(mix: Mix, recipes: Iterable<readonly [Unit, Recipe]>): Mix {
  return {
    ...mix,
    objects: new Map([...mix.objects, ...[...recipes].map(([{ id }, recipe]) => [id, recipe] as const)]),
  };
}

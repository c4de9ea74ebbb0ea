import { unique } from "./collections.js";
import type { Mix, Recipe } from "./mix.js";
import type { RunCounts } from "./odds.js";
import type { Site } from "./report.js";
import type { Run } from "./run.js";
import type { Unit } from "./unit.js";
import type { Frame } from "../locate/places.js";

/** One member of a culprit that is code. */
export interface Member {
  unit: Unit;
  site: Site;
  /** The symbols whose machine code holds the fault in the bad build, with their clones and fragments. */
  symbols?: readonly string[];
}

/** A culprit, with all that the next level needs to go on from it. */
export interface Culprit {
  members: readonly Member[];
  /** The smallest mix that was seen to fail. Its link is bad only if that is needed. */
  mix: Mix;
  run: Run;
  inseparable?: boolean;
  counts: RunCounts;
  /** Its bad side has threads and its good side has none, so a pass may be luck even if no run has shown that. */
  isThreaded?: boolean;
  /** Innermost first. */
  frames?: readonly Frame[];
}

export const unitsOf = ({ members }: Culprit): Unit[] => unique(members.map(({ unit }) => unit));

export function withRecipes(mix: Mix, recipes: Iterable<readonly [Unit, Recipe]>): Mix {
  return {
    ...mix,
    objects: new Map([...mix.objects, ...[...recipes].map(([{ id }, recipe]) => [id, recipe] as const)]),
  };
}

/** A culprit of the next level down, which adds its own runs to what is known. */
export function within(
  parent: Culprit,
  child: Pick<Culprit, "members" | "mix" | "run" | "inseparable" | "counts">,
): Culprit {
  const [above, own] = [parent.counts, child.counts];
  return { ...parent, ...child, counts: { fails: above.fails + own.fails, passes: above.passes + own.passes } };
}

/** `-g` changes no code. Spliced objects have it already. */
export function withDebugInformation(mix: Mix, units: readonly Unit[]): Mix {
  return withRecipes(
    mix,
    units.flatMap((unit): [Unit, Recipe][] => {
      const recipe: Recipe = mix.objects.get(unit.id) ?? { kind: "compile", side: "good" };
      if (recipe.kind !== "compile" || unit.language === "assembly") return [];
      return [[unit, { ...recipe, change: { ...recipe.change, added: [...(recipe.change?.added ?? []), ["-g"]] } }]];
    }),
  );
}

export const isCrash = ({ ending }: Run): boolean => ending.startsWith("SIG");

export function withLoop(culprit: Culprit, member: Member, loop: number | undefined): Culprit {
  return {
    ...culprit,
    members: culprit.members.map((each) => (each === member ? { ...each, site: { ...each.site, loop } } : each)),
  };
}

import type { Side, UnitId } from "./unit.js";

/**
 * How a unit's good and bad twins are compiled so that their functions can be mixed.
 *
 * - `open`: no function relies on the inside of another, but inlining is kept.
 * - `split`: the same, without inlining.
 * - `exact`: the user's flags as they are. A direct call then never leads into the other twin.
 */
export type TwinRound = "open" | "split" | "exact";

/** How to make one unit's objects. */
export type Recipe =
  | { kind: "compile"; side: Side }
  /** Both twins, edited so that these functions come from the bad one. */
  | { kind: "splice"; round: TwinRound; bad: readonly string[] }
  /** Each Fortran program unit compiled by itself, and these on the bad side. */
  | { kind: "pieces"; bad: readonly string[] };

/** Plain data: all that is needed to build and run one program. */
export interface Mix {
  /** A unit that is not listed is compiled on the good side. */
  objects: ReadonlyMap<UnitId, Recipe>;
  link: Side;
}

export const GOOD_MIX: Mix = { objects: new Map(), link: "good" };

/** The items of one level, and the mix that a choice of bad ones stands for. */
export interface Space<Item> {
  items: readonly Item[];
  mix(bad: readonly Item[]): Mix;
}

import type { Side, UnitId } from "./unit.js";

/** How to make one unit's object. */
export interface Recipe {
  kind: "compile";
  side: Side;
}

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

import type { Member } from "../../model/culprit.js";
import { type Mix, type Recipe, type Space, withRecipes } from "../../model/mix.js";
import type { Unit } from "../../model/unit.js";

/** What the function search switches: one function, or several that cannot be parted. */
export interface FunctionItem {
  mixer: Mixer;
  key: string;
  /** Of its functions, as in the source. */
  names: readonly string[];
}

/** One way to mix the functions of one unit. */
export interface Mixer {
  unit: Unit;
  /** The items that are not the same on both sides. */
  differing: readonly FunctionItem[];
  all: readonly FunctionItem[];
  /** Of the item with this key. */
  symbolsOf(key: string): readonly string[];
  recipe(bad: readonly string[]): Recipe;
  memberOf(item: FunctionItem): Promise<Member>;
}

/** `base` holds all else fixed. */
export function functionSpace(
  base: Mix,
  mixers: readonly Mixer[],
  items: readonly FunctionItem[],
): Space<FunctionItem> {
  const keysOf = (mixer: Mixer, bad: readonly FunctionItem[]): string[] =>
    bad.filter((item) => item.mixer === mixer).map(({ key }) => key);
  return {
    items,
    mix: (bad) =>
      withRecipes(
        base,
        mixers.map((mixer) => [mixer.unit, mixer.recipe(keysOf(mixer, bad))]),
      ),
  };
}

export const itemName = ({ names }: FunctionItem): string =>
  names.slice(0, 3).join("/") + (names.length > 3 ? "/…" : "");

import { unique } from "../model/collections.js";

const MOST_STEPS = 100_000;

/** The fewest items that include one of every group. Past a fixed amount of work, the best found so far. */
export function fewestHitting<Item>(groups: readonly (readonly Item[])[]): Item[] {
  let best = unique(groups.flat());
  let steps = 0;
  const extend = (chosen: Item[]): void => {
    const open = groups
      .filter((group) => !group.some((item) => chosen.includes(item)))
      .sort((a, b) => a.length - b.length);
    if (open.length === 0 && chosen.length < best.length) best = chosen;
    if (chosen.length + 1 >= best.length || ++steps > MOST_STEPS) return;
    const hits = (item: Item): number => open.filter((group) => group.includes(item)).length;
    for (const item of open[0]?.toSorted((a, b) => hits(b) - hits(a)) ?? []) extend([...chosen, item]);
  };
  extend([]);
  return best;
}

import { allEnded } from "../model/collections.js";
import { unlessRefused } from "../model/errors.js";

/** One item that a compiler refuses would spoil every set that holds it. */
export async function thoseThatBuild<Item>(
  items: readonly Item[],
  build: (some: readonly Item[]) => Promise<unknown>,
): Promise<Item[]> {
  if (items.length === 0 || (await unlessRefused(build(items)))) return [...items];
  const half = items.length >> 1;
  return half === 0
    ? []
    : (await allEnded([items.slice(0, half), items.slice(half)].map((some) => thoseThatBuild(some, build)))).flat();
}

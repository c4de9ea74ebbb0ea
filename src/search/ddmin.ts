import { type VerdictCache, type Selection, without } from "./verdict-cache.js";

function parts(items: Selection, amount: number): Selection[] {
  const edge = (part: number): number => Math.floor((part * items.length) / amount);
  return Array.from({ length: amount }, (_, part) => items.slice(edge(part), edge(part + 1)));
}

/**
 * Zeller's delta debugging, with complements. Shrinks a failing mix until no single item can be dropped. It assumes
 * nothing about how the verdicts of different mixes relate, and treats "cannot tell" as "did not fail".
 */
export async function ddmin(cache: VerdictCache, failing: Selection): Promise<Selection> {
  let current = failing;
  let amount = 2;
  while (current.length > 1) {
    const pieces = parts(current, Math.min(amount, current.length));
    const complements = pieces.map((piece) => without(current, piece));
    const smaller = await firstThatFails(cache, [...pieces, ...complements]);
    if (smaller) {
      amount = pieces.includes(smaller) ? 2 : Math.max(pieces.length - 1, 2);
      current = smaller;
    } else if (pieces.length === current.length) {
      break;
    } else {
      amount = pieces.length * 2;
    }
  }
  return current;
}

async function firstThatFails(cache: VerdictCache, mixes: readonly Selection[]): Promise<Selection | undefined> {
  for (const mix of mixes) if ((await cache.ask(mix)) === "fail") return mix;
  return undefined;
}

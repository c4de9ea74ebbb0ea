import { search, type Hints, type SearchOptions } from "../../src/search/search.js";

export const range = (size: number) => [...Array(size).keys()];

/** Groups of these sizes, at random places, with no item used twice. */
export function place(size: number, sizes: number[], random: () => number) {
  const free = range(size);
  return sizes.map((members) => range(members).map(() => free.splice(Math.floor(random() * free.length), 1)[0]));
}

export const guilty = (groups: number[][]) => (bad: Set<number>) =>
  groups.some((group) => group.every((item) => bad.has(item))) ? "fail" : "pass";

export const spelled = (groups: number[][]) => groups.map((group) => group.toSorted((a, b) => a - b).join("+")).sort();

/** Searches a simulated program. `runs` counts the good build's run too. */
export async function simulate(size: number, verdictOf, options?: SearchOptions, hints?: Hints<number>) {
  const transcript: string[] = [];
  const result = await search(
    range(size),
    async (bad) => {
      const verdict = verdictOf(new Set(bad));
      transcript.push(`${bad.join(",")} ${verdict}`);
      return verdict;
    },
    options,
    hints,
  );
  const found = result.outcome === "found" ? spelled(result.groups.map(({ members }) => members)) : [];
  return { result, found, transcript, runs: transcript.length + 1 };
}

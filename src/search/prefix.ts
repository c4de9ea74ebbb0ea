// Prefix search finds one minimal failing group in about log2(n) runs a member.
//
// `forced` and `pool` together fail. The shortest prefix of `pool` that fails together with `forced` ends in an item
// that is needed, since the prefix before it passes. That item moves to `forced`, and the pool is cut to what came
// before it. When `forced` fails alone it is the group, and that run is its confirmation.
//
// Where a stretch of prefixes cannot tell, its first item usually cannot be mixed with its last, as when two files
// must agree on a layout. The two are glued, so that they switch together from then on.
import { allEnded } from "../model/collections.js";
import { type Boundary, firstFailing, type Probe } from "./first-failing.js";
import type { VerdictCache, Selection } from "./verdict-cache.js";

/** After this many pairs, a stretch that still cannot tell is glued whole. */
const MOST_GLUED_PAIRS = 8;
const RUNS_BEFORE_A_PARTNER = 4;

export type OnNarrowed = (suspects: number) => void;

/** What is held bad, and the glued items whose prefixes are tried with it. */
export interface Prefixes {
  forced: Selection;
  pool: readonly Selection[];
}

export const prefixOf = ({ forced, pool }: Prefixes, length: number): Selection => [
  ...forced,
  ...pool.slice(0, length).flat(),
];

/** The two questions of prefix search, which a repeatable and a flaky test answer in their own ways. */
export interface Questions {
  boundary(prefixes: Prefixes): Promise<Boundary>;
  /** A failing mix within `forced`, if there is one. */
  failureWithin(forced: Selection): Promise<Selection | undefined>;
}

/** If items were glued, the group may hold more than it needs. */
export async function prefixSearch(
  failing: Selection,
  questions: Questions,
): Promise<{ group: Selection; glued: boolean }> {
  let pool: Selection[] = failing.map((item) => [item]);
  let forced: Selection = [];
  let glued = 0;
  while (pool.length > 0) {
    const { passing, failing } = await questions.boundary({ forced, pool });
    const [before, stretch] = [pool.slice(0, passing), pool.slice(passing, failing)];
    if (stretch.length > 1) {
      const between = ++glued > MOST_GLUED_PAIRS ? [] : stretch.splice(1, stretch.length - 2);
      pool = [...before, ...between, stretch.flat()];
      continue;
    }
    forced = [...forced, ...stretch.flat()];
    pool = before;
    const group = await questions.failureWithin(forced);
    if (group) return { group, glued: glued > 0 };
  }
  return { group: forced, glued: glued > 0 };
}

/** `next` gives the mix that would be run after a confirmation. Spare jobs run it at once, and the closing run too. */
export function repeatableQuestions(
  cache: VerdictCache,
  scope: Selection,
  { onNarrowed, trusted, closes }: { onNarrowed: OnNarrowed; trusted: boolean; closes: boolean },
  next: (culprit: Selection) => Selection | undefined,
): Questions {
  return {
    boundary: (prefixes) => {
      const known = knownRange(cache, (length) => prefixOf(prefixes, length), prefixes.pool.length);
      const probe: Probe = (length, range, signal) => {
        onNarrowed(range.failing - range.passing);
        return cache.ask(prefixOf(prefixes, length), signal);
      };
      return firstFailing(known.passing, known.failing, probe, cache.jobs);
    },
    failureWithin: async (forced) => {
      onNarrowed(1);
      const ahead = cache.jobs > 1 && forced.length === 1 ? next(forced) : undefined;
      const [verdict] = await allEnded<unknown>([
        cache.observe(forced),
        ...(ahead ? [cache.ask(ahead)] : []),
        ...(closes && cache.jobs > 2 && forced.length === 1 ? [cache.close()] : []),
      ]);
      if (verdict === "fail") return forced;
      // A lucky pass explains this as well as a group does, and is better found before the search for a partner.
      const failing = !trusted && forced.length === 1 && cache.smallestFailure(scope);
      if (failing) await cache.repeat(failing, RUNS_BEFORE_A_PARTNER);
      return undefined;
    },
  };
}

/** The longest prefix known to pass and the shortest known to fail, so that earlier runs are not paid for twice. */
function knownRange(cache: VerdictCache, prefix: (length: number) => Selection, size: number): Boundary {
  const failing = firstWhere(1, size, (length) => cache.known(prefix(length)) === "fail");
  const passing = firstWhere(1, failing, (length) => cache.known(prefix(length)) !== "pass") - 1;
  return { passing, failing };
}

/** The first value from `low` on that meets a monotone condition, or `high`. */
function firstWhere(low: number, high: number, meets: (value: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (meets(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

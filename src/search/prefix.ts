// Prefix search finds one minimal failing group in about log2(n) runs a member.
//
// `forced` and `pool` together fail. The shortest prefix of `pool` that fails together with `forced` ends in an item
// that is needed, since the prefix before it passes. That item moves to `forced`, and the pool is cut to what came
// before it. When `forced` fails alone it is the group, and that run is its confirmation.
//
// Where a stretch of prefixes cannot tell, its first item usually cannot be mixed with its last, as when two files
// must agree on a layout. The two are glued, so that they switch together from then on.
import { ddmin } from "./ddmin.js";
import { type Boundary, firstFailing } from "./first-failing.js";
import type { Ledger, Selection } from "./ledger.js";

/** After this many pairs, a stretch that still cannot tell is glued whole. */
const MOST_GLUED_PAIRS = 8;

export type OnNarrowed = (suspects: number) => void;

export async function prefixSearch(ledger: Ledger, failing: Selection, onNarrowed: OnNarrowed): Promise<Selection> {
  let pool: Selection[] = failing.map((item) => [item]);
  let forced: Selection = [];
  let glued = 0;
  const prefix = (length: number): Selection => [...forced, ...pool.slice(0, length).flat()];

  while (pool.length > 0) {
    const known = knownRange(ledger, prefix, pool.length);
    const { passing, failing } = await firstFailing(known.passing, known.failing, (length, range) => {
      onNarrowed(range.failing - range.passing);
      return ledger.ask(prefix(length));
    });
    const [before, stretch] = [pool.slice(0, passing), pool.slice(passing, failing)];
    if (stretch.length > 1) {
      const between = ++glued > MOST_GLUED_PAIRS ? [] : stretch.splice(1, stretch.length - 2);
      pool = [...before, ...between, stretch.flat()];
      continue;
    }
    forced = [...forced, ...stretch.flat()];
    pool = before;
    onNarrowed(1);
    if ((await ledger.observe(forced)) === "fail") break;
  }
  return glued > 0 ? ddmin(ledger, forced) : forced;
}

/** The longest prefix known to pass and the shortest known to fail, so that earlier runs are not paid for twice. */
function knownRange(ledger: Ledger, prefix: (length: number) => Selection, size: number): Boundary {
  const failing = firstWhere(1, size, (length) => ledger.known(prefix(length)) === "fail");
  const passing = firstWhere(1, failing, (length) => ledger.known(prefix(length)) !== "pass") - 1;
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

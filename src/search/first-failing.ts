import type { Verdict } from "../model/run.js";

/** `passing` passes and `failing` fails. They are neighbours unless the values next to both cannot tell. */
export interface Boundary {
  passing: number;
  failing: number;
}

/**
 * Binary search between `low`, which passes, and `high`, which fails. Values that cannot tell usually come in one
 * stretch, so the search closes in on that stretch from both sides instead of walking through it.
 */
export async function firstFailing(
  low: number,
  high: number,
  probe: (value: number, range: Boundary) => Promise<Verdict>,
): Promise<Boundary> {
  let skipped: number[] = [];
  for (;;) {
    const below = [low, Math.min(high, ...skipped)] as const;
    const above = [Math.max(low, ...skipped), high] as const;
    const [from, to] = below[1] - below[0] >= above[1] - above[0] ? below : above;
    if (to - from <= 1) return { passing: low, failing: high };

    const middle = Math.floor((from + to) / 2);
    const verdict = await probe(middle, { passing: low, failing: high });
    if (verdict === "pass") low = middle;
    else if (verdict === "fail") high = middle;
    else skipped.push(middle);
    skipped = skipped.filter((value) => low < value && value < high);
  }
}

import { allEnded, unique } from "../model/collections.js";
import type { Verdict } from "../model/run.js";

/** `passing` passes and `failing` fails. They are neighbours unless the values next to both cannot tell. */
export interface Boundary {
  passing: number;
  failing: number;
}

export type Probe = (value: number, range: Boundary, signal: AbortSignal) => Promise<Verdict>;

/** `amount` values that part the range evenly, or all that lie inside it. */
export function evenlyBetween(from: number, to: number, amount: number): number[] {
  const values = Array.from({ length: amount }, (_, at) => from + Math.floor(((to - from) * (at + 1)) / (amount + 1)));
  return unique(values).filter((value) => value > from);
}

/**
 * Binary search between `low`, which passes, and `high`, which fails. With several `jobs` it splits one way more than
 * that, and cancels each probe that an answer has made needless. Values that cannot tell usually come in one stretch,
 * so the search closes in on that stretch from both sides instead of walking through it.
 */
export async function firstFailing(low: number, high: number, probe: Probe, jobs = 1): Promise<Boundary> {
  let skipped: number[] = [];
  const matters = (value: number): boolean => low < value && value < high;
  for (;;) {
    const below = [low, Math.min(high, ...skipped)] as const;
    const above = [Math.max(low, ...skipped), high] as const;
    const [from, to] = below[1] - below[0] >= above[1] - above[0] ? below : above;
    if (to - from <= 1) return { passing: low, failing: high };

    const probes = evenlyBetween(from, to, jobs).map((value) => ({ value, stop: new AbortController() }));
    const ask = async ({ value, stop }: (typeof probes)[number]): Promise<void> => {
      const verdict = await probe(value, { passing: low, failing: high }, stop.signal).catch((error: unknown) => {
        if (!stop.signal.aborted || error !== stop.signal.reason) throw error;
      });
      if (!verdict || !matters(value)) return;
      if (verdict === "pass") low = value;
      else if (verdict === "fail") high = value;
      else skipped.push(value);
      for (const other of probes) if (!matters(other.value)) other.stop.abort();
    };
    await allEnded(probes.map(ask));
    skipped = skipped.filter(matters);
  }
}

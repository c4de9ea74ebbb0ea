import { allEnded, remember } from "../model/collections.js";
import type { RunCounts } from "../model/odds.js";
import type { Verdict } from "../model/run.js";

/** Items by their position in the search's list. */
export type Selection = readonly number[];

export interface Tally extends Record<Verdict, number> {
  items: Selection;
}

interface Entry extends Tally {
  mask: bigint;
}

/** A mix passed although it holds all of one that failed. The two may be the same mix. */
export class Contradiction extends Error {
  constructor(
    readonly passed: Selection,
    readonly failed: Selection,
  ) {
    super("the answers contradict each other");
  }
}

export function without(items: Selection, removed: Selection): number[] {
  const gone = new Set(removed);
  return items.filter((item) => !gone.has(item));
}

function maskOf(items: Selection): bigint {
  const digits = new Uint8Array((items.reduce((a, b) => Math.max(a, b), 0) >> 2) + 1);
  for (const item of items) digits[item >> 2] = (digits[item >> 2] ?? 0) | (1 << (item & 3));
  return BigInt(`0x${Array.from(digits.reverse(), (digit) => digit.toString(16)).join("")}`);
}

const holds = (outer: bigint, inner: bigint): boolean => (outer & inner) === inner;

/**
 * Every verdict so far. While the answers are monotone, a subset of a passing mix passes and a superset of a
 * failing mix fails, so neither costs a run.
 */
export class VerdictCache {
  /** What the answers have shown themselves to be. Each step down trusts them less. */
  trust: "monotone" | "repeatable" | "none" = "monotone";
  private runs = 0;
  private runsAtLastClose?: number;
  private readonly entries = new Map<bigint, Entry>();

  /** The mix with nothing bad is known to pass. */
  constructor(
    private readonly oracle: (bad: Selection, signal?: AbortSignal) => Promise<Verdict>,
    /** How many runs may go side by side. */
    readonly jobs = 1,
  ) {
    this.entry([]).pass = 1;
  }

  /** Every mix that has been run. */
  get tallies(): Tally[] {
    return [...this.entries.values()].filter(({ pass, fail, skip }) => pass + fail + skip > 0);
  }

  /** Always a real run. Throws a `Contradiction` when the verdict breaks the current trust. */
  async run(items: Selection, signal?: AbortSignal): Promise<Verdict> {
    const entry = this.entry(items);
    this.runs++;
    const verdict = await this.oracle(entry.items, signal);
    entry[verdict] += 1;
    this.check(entry);
    return verdict;
  }

  /** Runs the mix with nothing bad, unless no other run has started since it last did. Says whether it has failed. */
  async close(): Promise<boolean> {
    if (this.runsAtLastClose !== this.runs) {
      this.runsAtLastClose = this.runs;
      const verdict = await this.oracle([]);
      this.entry([])[verdict] += 1;
    }
    return this.entry([]).fail > 0;
  }

  /** Runs the mix side by side with itself, at most `most` times. */
  runBatch(items: Selection, most = Infinity): Promise<Verdict[]> {
    return allEnded(Array.from({ length: Math.min(this.jobs, most) }, () => this.run(items)));
  }

  /** The verdict of this very mix: an earlier run's, or a new one. */
  async observe(items: Selection): Promise<Verdict> {
    return this.observed(items) ?? this.run(items);
  }

  /** The verdict, inferred if it can be. */
  async ask(items: Selection, signal?: AbortSignal): Promise<Verdict> {
    return this.known(items) ?? this.run(items, signal);
  }

  /** Runs the mix until it has been run `total` times. */
  async repeat(items: Selection, total: number): Promise<Tally> {
    const entry = this.entry(items);
    while (entry.pass + entry.fail < total && entry.skip === 0)
      await this.runBatch(items, total - entry.pass - entry.fail);
    return entry;
  }

  /** Whether the mix fails before it has passed `passes` times. */
  async everFails(items: Selection, passes: number): Promise<boolean> {
    const entry = this.entry(items);
    while (entry.fail === 0 && entry.pass < passes && entry.skip <= entry.pass)
      await this.runBatch(items, passes - entry.pass);
    return entry.fail > 0;
  }

  /** The runs of all mixes that hold `group` and none of `others`. */
  countsFor(group: Selection, others: readonly Selection[] = []): RunCounts {
    const [mask, otherMasks] = [maskOf(group), others.map(maskOf).filter((other) => other !== maskOf(group))];
    const entries = [...this.entries.values()].filter(
      (entry) => holds(entry.mask, mask) && !otherMasks.some((other) => holds(entry.mask, other)),
    );
    return {
      fails: entries.reduce((sum, { fail }) => sum + fail, 0),
      passes: entries.reduce((sum, { pass }) => sum + pass, 0),
    };
  }

  known(items: Selection): Verdict | undefined {
    const observed = this.observed(items);
    if (observed || this.trust !== "monotone") return observed;
    const mask = maskOf(items);
    for (const other of this.entries.values()) {
      if (other.fail > 0 && holds(mask, other.mask)) return "fail";
      if (other.pass > 0 && holds(other.mask, mask)) return "pass";
    }
    return undefined;
  }

  tally(items: Selection): Tally {
    return this.entry(items);
  }

  /** The smallest mix within `scope` that was seen to fail. */
  smallestFailure(scope: Selection): Selection | undefined {
    const mask = maskOf(scope);
    const failures = [...this.entries.values()].filter((entry) => entry.fail > 0 && holds(mask, entry.mask));
    return failures.sort((a, b) => a.items.length - b.items.length)[0]?.items;
  }

  private observed(items: Selection): Verdict | undefined {
    const entry = this.entries.get(maskOf(items));
    return (["fail", "pass", "skip"] as const).find((verdict) => entry !== undefined && entry[verdict] > 0);
  }

  private entry(items: Selection): Entry {
    const mask = maskOf(items);
    return remember(this.entries, mask, () => ({
      items: items.toSorted((a, b) => a - b),
      mask,
      pass: 0,
      fail: 0,
      skip: 0,
    }));
  }

  private check(entry: Entry): void {
    if (this.trust === "none") return;
    if (entry.pass > 0 && entry.fail > 0) throw new Contradiction(entry.items, entry.items);
    if (this.trust !== "monotone") return;
    for (const other of this.entries.values()) {
      for (const [passed, failed] of [
        [entry, other],
        [other, entry],
      ] as const) {
        if (passed.pass > 0 && failed.fail > 0 && holds(passed.mask, failed.mask)) {
          throw new Contradiction(passed.items, failed.items);
        }
      }
    }
  }
}

// Finds the few items that move the results most.
//
// Small differences add up, nearly. So one run of half a group also gives the other half's share, by subtraction, and
// splitting the largest group first reaches the largest of n items in about log2(n) runs. Subtraction only steers: an
// item is ranked by a run of it alone.
//
// Two items can cancel inside a group, which then looks small. So at the end the items that are left are grouped by
// each bit of their index. Any two differ in some bit, and are parted once.

import pLimit from "p-limit";
import { allEnded, present } from "../model/collections.js";
import { OutOfRuns } from "../model/errors.js";

export interface Size {
  /** The largest relative difference. */
  relative: number;
  /** Signed differences, by slot. */
  sketch: ReadonlyMap<number, number>;
  isRounding?: boolean;
}

/** Runs these items bad. It gives nothing if that fails in another way than by its numbers. */
export type Measure<Item> = (bad: readonly Item[]) => Promise<Size | undefined>;

export interface RankOptions {
  top: number;
  jobs?: number;
  /** The most that another rounding mode moves any value. */
  rounding?: number;
}

export interface Ranking<Item> {
  /** The largest first. */
  ranked: Item[];
  /** These fail in another way, each by itself. */
  failing: Item[];
  /** `even` if no other item stands out, and `unsure` if the runs ran out while a larger one could remain. */
  end: "complete" | "even" | "unsure";
  /** The largest group that was not split. */
  next: readonly Item[];
}

interface Group<Item> {
  items: readonly Item[];
  size?: Size;
  isInferred?: boolean;
}

/** Where differences do not add up, so many items are each run alone. */
const MOST_ALONE = 64;
/** A group by bits must exceed all that is known to be in it by this factor. Rounding varies more. */
const SURPRISE = { plain: 1.5, rounding: 4 };

const normOf = ({ sketch }: Size): number => Math.max(0, ...[...sketch.values()].map(Math.abs));

function minus(whole: Size, part: Size): Size {
  const sketch = new Map(whole.sketch);
  for (const [slot, sum] of part.sketch) sketch.set(slot, (sketch.get(slot) ?? 0) - sum);
  // Many values may share a slot, so the sketch needs a scale.
  const larger = normOf(whole) > normOf(part) ? whole : part;
  const rest = normOf({ relative: 0, sketch });
  const isRounding = (whole.isRounding && (part.isRounding || part.relative === 0)) || undefined;
  return { relative: rest && (rest * larger.relative) / normOf(larger), sketch, isRounding };
}

/** `whole` is the size with all items bad. */
export async function rank<Item>(
  items: readonly Item[],
  whole: Size | undefined,
  measure: Measure<Item>,
  options: RankOptions,
): Promise<Ranking<Item>> {
  const ranker = new Ranker(items, whole, measure, options);
  const end = await ranker.run().catch((error: unknown) => {
    if (error instanceof OutOfRuns) return "unsure" as const;
    throw error;
  });
  return ranker.result(end);
}

class Ranker<Item> {
  private readonly alone = new Map<Item, Size | undefined>();
  private pending: Group<Item>[] = [];
  private addsUp = true;
  private runs = 0;
  private readonly bits: number;

  constructor(
    private readonly items: readonly Item[],
    private readonly whole: Size | undefined,
    private readonly measure: Measure<Item>,
    private readonly options: RankOptions,
  ) {
    this.bits = Math.ceil(Math.log2(items.length));
  }

  async run(): Promise<Ranking<Item>["end"]> {
    const { items, bits, whole } = this;
    if (items.length <= (this.options.top + 2) * Math.max(1, bits)) return this.eachAlone();
    this.pending = [{ items, size: whole }];
    let end = await this.splitLargest();
    for (let bit = 0; bit < bits && end !== "unsure"; bit++) {
      const chosen = new Set(items.filter((item, at) => (at >> bit) & 1 && !this.alone.has(item)));
      const isParted = ({ items: some }: Group<Item>): boolean =>
        new Set(some.map((item) => chosen.has(item))).size > 1;
      if (!this.pending.some(isParted)) continue;
      const known = Math.max(
        this.bar,
        this.pending.reduce((sum, { size }) => sum + (size?.relative ?? 0), 0),
      );
      const group = await this.measured([...chosen]);
      const { relative = 0, isRounding } = group.size ?? {};
      if (this.priorityOf(group) === 0 || relative <= known * SURPRISE[isRounding ? "rounding" : "plain"]) continue;
      this.pending = [group, await this.measured(this.left.filter((item) => !chosen.has(item)))];
      end = await this.splitLargest();
    }
    return end;
  }

  result(end: Ranking<Item>["end"]): Ranking<Item> {
    const [next] = this.largestFirst();
    const least = end === "even" && next ? this.priorityOf(next) : 0;
    return {
      ranked: this.items
        .filter((item) => this.sizeOf(item) > least)
        .sort((a, b) => this.sizeOf(b) - this.sizeOf(a))
        .slice(0, this.options.top),
      failing: this.failing,
      end,
      next: next?.items ?? [],
    };
  }

  private sizeOf(item: Item): number {
    return this.alone.get(item)?.relative ?? 0;
  }

  private get left(): Item[] {
    return this.items.filter((item) => !this.alone.has(item));
  }

  private get failing(): Item[] {
    return [...this.alone].flatMap(([item, size]) => (size ? [] : [item]));
  }

  /** What a group must exceed to hold one of the largest. */
  private get bar(): number {
    return [...this.alone.keys()].map((item) => this.sizeOf(item)).sort((a, b) => b - a)[this.options.top - 1] ?? 0;
  }

  private priorityOf({ size }: Group<Item>): number {
    const { top, rounding = 0 } = this.options;
    if (!size) return this.failing.length < top ? Infinity : 0;
    // Beside a real change, rounding is of no interest.
    const hasRealChange = [...this.alone.values()].some((own) => own?.isRounding === false);
    return hasRealChange && (size.isRounding ?? size.relative <= rounding) ? 0 : size.relative;
  }

  private largestFirst(): Group<Item>[] {
    return this.pending
      .filter(({ items }) => items.some((item) => !this.alone.has(item)))
      .sort((a, b) => this.priorityOf(b) - this.priorityOf(a) || 0);
  }

  private async splitLargest(): Promise<Ranking<Item>["end"]> {
    const { top } = this.options;
    for (;;) {
      const groups = this.largestFirst();
      const [first] = groups;
      if (!first || this.priorityOf(first) <= this.bar) return groups.some(({ size }) => !size) ? "unsure" : "complete";
      if (!this.addsUp && this.left.length <= MOST_ALONE) return this.eachAlone();
      if (this.runs >= 2 * (top + 2) * this.bits) return "unsure";
      const size = this.priorityOf(first);
      const alike = groups.filter((group) => group.items.length > 1 && this.priorityOf(group) >= size / 3);
      if (alike.length < 3 * top + 5 || size === Infinity) await this.split(first);
      else if ((await this.descend(first)) < size / 2 && this.addsUp) return "even";
    }
  }

  /** Follows the larger half down to one item, and gives its size. */
  private async descend(group: Group<Item>): Promise<number> {
    const [larger] = (await this.split(group)).sort((a, b) => this.priorityOf(b) - this.priorityOf(a) || 0);
    return larger ? this.descend(larger) : this.sizeOf(present(group.items[0]));
  }

  /** One item is run alone, and has no halves. */
  private async split(group: Group<Item>): Promise<Group<Item>[]> {
    const { items, size, isInferred } = group;
    let halves: Group<Item>[] = [];
    if (items.length === 1) {
      const real = await this.measured(items);
      if (isInferred) this.addsUp &&= this.agree(present(size), real.size);
    } else {
      const half = await this.measured(items.slice(0, items.length >> 1));
      const others = items.slice(half.items.length);
      const inferred = this.addsUp && size && half.size && minus(size, half.size);
      halves = [half, inferred ? { items: others, size: inferred, isInferred: true } : await this.measured(others)];
    }
    this.pending = [...this.pending.filter((other) => other !== group), ...halves];
    return halves;
  }

  /** An error that is small beside the largest difference is only the product of two. */
  private agree(inferred: Size, real: Size | undefined): boolean {
    const largest = Math.max(this.whole?.relative ?? 0, ...[...this.alone.keys()].map((item) => this.sizeOf(item)));
    return !real || minus(inferred, real).relative <= Math.max(inferred.relative / 2, largest / 10);
  }

  private async measured(items: readonly Item[]): Promise<Group<Item>> {
    const [only] = items.length === 1 ? items : [];
    if (only !== undefined && this.alone.has(only)) return { items, size: this.alone.get(only) };
    this.runs++;
    const size = await this.measure(items);
    if (only !== undefined) this.alone.set(only, size);
    return { items, size };
  }

  private async eachAlone(): Promise<"complete"> {
    const limit = pLimit(this.options.jobs ?? 1);
    await allEnded(this.left.map((item) => limit(() => this.measured([item]))));
    return "complete";
  }
}

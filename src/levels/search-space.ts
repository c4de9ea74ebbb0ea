import { present } from "../model/collections.js";
import { Inconclusive } from "../model/errors.js";
import type { Emit } from "../model/events.js";
import type { Space } from "../model/mix.js";
import type { Run, Verdict } from "../model/run.js";
import { count, duration, listed } from "../model/wording.js";
import { search, type SearchOptions, type SearchResult } from "../search/search.js";
import type { Trials } from "../trial/trials.js";

/** No search fails this often in a row unless the machine, and not the mix, has changed. */
const SUSPICIOUS_STREAK = 24;
const VERBS: Record<Verdict, string> = { pass: "passes", fail: "fails", skip: "cannot tell" };

export interface Level<Item> {
  name: string;
  space: Space<Item>;
  nameOf: (item: Item) => string;
  /** Called with the first failing run. */
  onFailure?: (run: Run) => void;
  /** Called if the first run, in which everything is bad, passes. */
  onBadEndPassing?: () => Promise<void>;
}

/** Joins the pure search to real trials, reports progress, and remembers each run. */
export class SpaceSearch<Item> {
  readonly history: { bad: readonly Item[]; run: Run }[] = [];
  private suspects: number;

  constructor(
    private readonly level: Level<Item>,
    private readonly trials: Trials,
    private readonly emit: Emit,
  ) {
    this.suspects = level.space.items.length;
  }

  async run(options: SearchOptions): Promise<SearchResult<Item>> {
    const { items } = this.level.space;
    const result = await search(items, (bad) => this.oracle(bad), {
      ...options,
      onNarrowed: (suspects) => (this.suspects = suspects),
    });
    // With no pass since the good run, a test that has begun to fail by itself would look the same.
    if (result.outcome === "found" && !this.history.some(({ run }) => run.verdict === "pass"))
      await this.checkGoodEnd();
    return result;
  }

  /** A level below the files has a way of building of its own, whose good end must pass too. */
  goodEnd(): Promise<Run> {
    return this.trial([]);
  }

  /** The run in which exactly these items were bad and failed. */
  failureOf(bad: readonly Item[]): Run {
    return present(this.history.findLast((entry) => entry.run.verdict === "fail" && sameItems(entry.bad, bad))).run;
  }

  private async oracle(bad: readonly Item[]): Promise<Verdict> {
    const recent = this.history.slice(-SUSPICIOUS_STREAK);
    if (recent.length === SUSPICIOUS_STREAK && recent.every(({ run }) => run.verdict === "fail"))
      await this.checkGoodEnd();
    const run = await this.trial(bad);
    if (run.verdict === "fail" && this.history.filter((entry) => entry.run.verdict === "fail").length === 1)
      this.level.onFailure?.(run);
    if (run.verdict === "pass" && this.history.length === 1) await this.level.onBadEndPassing?.();
    return run.verdict;
  }

  private async checkGoodEnd(): Promise<void> {
    const run = await this.trial([]);
    if (run.verdict === "pass") return;
    const detail = run.detail ? ` at ${run.detail}\nIf that line does not matter, drop it with --ignore.` : ".";
    throw new Inconclusive(
      `The good build passed at first and fails now (${run.ending})${detail}\nThe run's log is ${run.log}`,
    );
  }

  private async trial(bad: readonly Item[]): Promise<Run> {
    const { name, space, nameOf } = this.level;
    const seconds = this.history.reduce((sum, { run }) => sum + run.seconds, 0) / this.history.length;
    const narrowing = this.history.some(({ run }) => run.verdict === "fail");
    this.emit({
      type: "working",
      text: narrowing
        ? `${name}: run ${this.history.length + 1}, ${count(this.suspects, "suspect")} left`
        : `${name}: testing both ends, run ${this.history.length + 1}`,
      secondsLeft: narrowing ? seconds * (Math.ceil(Math.log2(this.suspects)) + 2) : undefined,
    });
    const run = await this.trials.run(space.mix(bad), `bad: ${bad.map(nameOf).join(", ") || "nothing"}`);
    const last = this.history.at(-1);
    const repeat = last?.run.verdict === run.verdict && sameItems(last.bad, bad);
    this.history.push({ bad, run });
    const mix = bad.length > 2 || bad.length === 0 ? `${bad.length} of ${space.items.length}` : listed(bad.map(nameOf));
    const how = run.verdict === "pass" ? duration(run.seconds) : `${run.ending}, ${duration(run.seconds)}`;
    this.emit({ type: "run", text: `${mix} bad: ${VERBS[run.verdict]} (${how})`, repeat });
    return run;
  }
}

/** The search lists items in one order. */
function sameItems<Item>(a: readonly Item[], b: readonly Item[]): boolean {
  return a.length === b.length && a.every((item, at) => item === b[at]);
}

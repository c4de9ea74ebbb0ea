import { readFileSync } from "node:fs";
import { present, stretchesOf } from "../model/collections.js";
import { FlakyGoodBuild } from "../model/errors.js";
import type { Emit } from "../model/events.js";
import type { Space } from "../model/mix.js";
import type { Run, Verdict } from "../model/run.js";
import { count, duration, figure, listed } from "../model/wording.js";
import { search, type Hints, type SearchOptions, type SearchResult } from "../search/search.js";
import type { About, Trials } from "../trial/trials.js";
import { PROBE_NAME } from "../trial/watching.js";

/** No search fails this often in a row unless the machine, and not the mix, has changed. */
const SUSPICIOUS_STREAK = 24;
const VERBS: Record<Verdict, string> = { pass: "passes", fail: "fails", skip: "cannot tell" };

/** `fails (SIGSEGV, 12 ms)`. */
export function outcomeOf({ verdict, ending, seconds }: Run): string {
  return `${VERBS[verdict]} (${verdict === "pass" ? "" : `${ending}, `}${duration(seconds)})`;
}

export interface Level<Item> {
  name: string;
  space: Space<Item>;
  nameOf: (item: Item) => string;
  /** Called with the first failing run. */
  onFailure?: (run: Run) => void;
  hints?: Hints<Item>;
  /** The first run writes down where it crashes. */
  watchesFirstRun?: boolean;
  /** Called when the mix with everything bad first passes. */
  onBadEndPassing?: () => Promise<void>;
}

/** Joins the pure search to real trials, reports progress, and remembers each run. */
export class SpaceSearch<Item> {
  readonly history: { bad: readonly Item[]; run: Run }[] = [];
  private suspects: number;
  private started = 0;
  private badEndPassed = false;
  private readonly places: Map<Item, number>;

  constructor(
    private readonly level: Level<Item>,
    private readonly trials: Trials,
    private readonly emit: Emit,
  ) {
    this.suspects = level.space.items.length;
    this.places = new Map(level.space.items.map((item, place) => [item, place]));
  }

  async run(options: SearchOptions): Promise<SearchResult<Item>> {
    const { space, hints } = this.level;
    const onNarrowed = (suspects: number): void => void (this.suspects = suspects);
    const result = await search(
      space.items,
      (bad, signal) => this.oracle(bad, signal),
      { ...options, onNarrowed },
      hints,
    );
    if (result.outcome === "good end fails") {
      throw new FlakyGoodBuild(`The log of a failing run is ${this.failureOf([]).log}`);
    }
    // With no pass since the good run, a test that has begun to fail by itself would look the same.
    if (result.outcome === "found" && !result.unfinished && !this.history.some(({ run }) => run.verdict === "pass"))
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

  private async oracle(bad: readonly Item[], signal?: AbortSignal): Promise<Verdict> {
    const { level, history } = this;
    const recent = history.slice(-SUSPICIOUS_STREAK);
    if (recent.length === SUSPICIOUS_STREAK && recent.every(({ run }) => run.verdict === "fail"))
      await this.checkGoodEnd();
    const watched = level.watchesFirstRun && this.started++ === 0;
    let run = await this.trial(bad, signal, watched);
    // The probe could hide a failure or be one, so only a watched run that failed without naming it counts.
    if (watched && (run.verdict !== "fail" || readFileSync(run.log, "utf8").includes(PROBE_NAME))) {
      history.splice(
        history.findIndex((entry) => entry.run === run),
        1,
      );
      run = await this.trial(bad, signal);
    }
    if (run.verdict === "fail" && history.filter((entry) => entry.run.verdict === "fail").length === 1)
      level.onFailure?.(run);
    if (run.verdict === "pass" && bad.length === level.space.items.length && !this.badEndPassed) {
      this.badEndPassed = true;
      if (!history.some((entry) => entry.run.verdict === "fail")) await level.onBadEndPassing?.();
    }
    return run.verdict;
  }

  private async checkGoodEnd(): Promise<void> {
    const run = await this.trial([]);
    if (run.verdict === "pass") return;
    const detail = run.detail ? ` at ${run.detail}\nIf that line does not matter, drop it with --ignore.` : ".";
    throw new FlakyGoodBuild(
      `The good build passed at first and fails now (${run.ending})${detail}\nThe run's log is ${run.log}`,
    );
  }

  private async trial(bad: readonly Item[], signal?: AbortSignal, watched = false): Promise<Run> {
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
    const mix = `${bad.length > 2 ? `${figure(bad.length)} of ${figure(space.items.length)}` : listed(bad.map(nameOf)) || "nothing"} bad`;
    const about: About = {
      step: name,
      mix,
      label: `bad: ${bad.map(nameOf).join(", ") || "nothing"}`,
      items: space.items.length,
      bad: stretchesOf(bad.map((item) => present(this.places.get(item)))),
    };
    const run = await this.trials.run(
      { ...space.mix(bad), ...(watched && { watch: { kind: "crash" } }) },
      about,
      signal,
    );
    const last = this.history.at(-1);
    const repeat = last?.run.verdict === run.verdict && sameItems(last.bad, bad);
    this.history.push({ bad, run });
    this.emit({ type: "run", text: `${mix}: ${outcomeOf(run)}`, repeat });
    return run;
  }
}

/** The search lists items in one order. */
function sameItems<Item>(a: readonly Item[], b: readonly Item[]): boolean {
  return a.length === b.length && a.every((item, at) => item === b[at]);
}

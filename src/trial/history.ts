import { OutOfRuns } from "../model/errors.js";
import type { RunRecord } from "../model/report.js";
import type { Run } from "../model/run.js";
import { count } from "../model/wording.js";
import type { Journal } from "../store/journal.js";

/** Every run of one search, in all its rounds and levels, and the limit on their number. */
export class History {
  readonly records: RunRecord[] = [];
  private claimed = 0;
  private budget?: { end: number; reason: string };

  constructor(
    private readonly most = Infinity,
    readonly journal?: Journal,
  ) {}

  get hasRunsLeft(): boolean {
    return this.claimed < this.most;
  }

  /** Call it before each run. Throws `OutOfRuns`. */
  claim(): void {
    if (this.claimed >= this.most)
      throw new OutOfRuns(`The limit of ${count(this.most, "test run")} was reached. --max-runs raises it.`);
    if (this.budget && this.claimed >= this.budget.end) throw new OutOfRuns(this.budget.reason);
    this.claimed++;
  }

  /** Gives `work` at most this many runs. */
  async within<T>(runs: number, reason: string, work: () => Promise<T>): Promise<T> {
    this.budget = { end: this.claimed + runs, reason };
    try {
      return await work();
    } finally {
      this.budget = undefined;
    }
  }

  add(
    about: Pick<RunRecord, "step" | "mix" | "items" | "bad">,
    { verdict, ending, seconds, tests }: Omit<Run, "log">,
  ): void {
    const { step, mix, items, bad } = about;
    this.records.push({ step, mix, verdict, ending, seconds: Math.round(1000 * seconds) / 1000, items, bad, tests });
  }
}

import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Options } from "../config/schema.js";
import { digest, digestBytes } from "../model/digest.js";
import { BuildError, FlakyGoodBuild, Inconclusive, InputError } from "../model/errors.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import type { RunRecord } from "../model/report.js";
import { type Run, runSchema } from "../model/run.js";
import type { History } from "./history.js";
import { endingOf, type Execution, lastWords, type Test } from "./judges/test.js";
import type { Job, Limits, Runner } from "./runner.js";
import type { Layout, Sandbox } from "./sandbox/sandbox.js";
import { journaledExecution } from "./stored-execution.js";

/** Keeps an endless loop from filling the disk. Lifted if the good build needs more. */
const MOST_FILE_BYTES = 2 ** 30;
const SHELL_CANNOT_RUN = [126, 127];
/** Run-time checks slow a program down by up to this much. */
const CHECKED_SLOWDOWN = 20;
/** A good build that fails this often in a row is broken, and not flaky. A slow test gets two. */
const GOOD_FAILURES = { runs: 5, seconds: 10 };
const GOOD = { step: "good build", mix: "everything good" };

/** Generous to a short test, where start-up noise is most of the time, and less so to a long one. */
export function derivedTimeout(goodSeconds: number): number {
  return 2 + Math.min(10 * goodSeconds, 60 + 3 * goodSeconds);
}

export interface Bench {
  test: Test;
  sandbox: Sandbox;
  runner: Runner;
  history: History;
  layOut(mix: Mix): Promise<Layout>;
  /** Changes whenever the code of the mix, or the test, does. */
  keyOf(mix: Mix): Promise<string>;
  /** Called while no mix is in use. */
  tidy(): void;
  /** Throws if what ran was not the mix. */
  verify(run: Execution): void;
}

/** What a run is for. */
export interface About extends Pick<RunRecord, "step" | "mix" | "items" | "bad"> {
  /** For the log, if `mix` is only a summary. */
  label?: string;
}

export interface GoodEnd {
  seconds: number;
  notes: string[];
}

/** Builds mixes, runs the test on them and judges each run. */
export class Trials {
  private readonly limits: Limits;
  private established?: Promise<GoodEnd>;
  private hangsAreKnown = false;
  private unbuilt = 0;
  private mixesInUse = 0;

  constructor(
    readonly bench: Bench,
    private readonly options: Options,
  ) {
    this.limits = { seconds: options.timeout, mostFileBytes: MOST_FILE_BYTES };
  }

  /** Runs the good build, which must pass, and takes the measure of the test from it. */
  establish(): Promise<GoodEnd> {
    return (this.established ??= this.runGood());
  }

  /** Runs the test on files that are no mix, and says whether it notices. */
  async notices(layout: Layout, label: string): Promise<boolean> {
    const { test, sandbox, runner, history } = this.bench;
    history.claim();
    const key = digest("decoys", await this.bench.keyOf(GOOD_MIX));
    const noticed = history.journal?.take(key, z.boolean());
    if (noticed !== undefined) return noticed;
    const run = await runner.observe(test, sandbox, layout, { ...this.limits, label });
    const judgement = test.judge(run);
    history.add({ step: "decoys", mix: label }, { ...judgement, seconds: run.seconds });
    history.journal?.add(key, run.tripped || judgement.verdict !== "pass");
    return run.tripped || judgement.verdict !== "pass";
  }

  /** A mix that does not build cannot tell. */
  async run(mix: Mix, about: About, signal?: AbortSignal): Promise<Run> {
    const { history, runner } = this.bench;
    const label = about.label ?? about.mix;
    let run: Run;
    try {
      const key = history.journal ? await this.bench.keyOf(mix) : "";
      history.claim();
      const old = history.journal?.take(key, runSchema);
      run = old ?? (await this.judged(mix, { label, signal }));
      if (!old) history.journal?.add(key, run);
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      const log = join(runner.setting.logs, `unbuilt-${++this.unbuilt}.log`);
      writeFileSync(log, `# ${label}\n${error.detail ?? ""}\n`);
      run = { verdict: "skip", ending: error.message, seconds: 0, log };
    }
    history.add(about, run);
    return run;
  }

  private async runGood(): Promise<GoodEnd> {
    const { test } = this.bench;
    let good = await this.observeGood();
    if (test.goodFailure(good) !== undefined) good = await this.secondChance(good);
    return this.learn(good);
  }

  private async learn(good: Execution): Promise<GoodEnd> {
    this.limits.seconds ??= derivedTimeout(good.seconds);
    return { seconds: good.seconds, notes: (await this.bench.test.learn?.(good, () => this.observeGood())) ?? [] };
  }

  private async judged(mix: Mix, job: Job): Promise<Run> {
    const { timeout, failMatch } = this.options;
    const checked = mix.watch?.kind === "checks";
    const limit = (factor: number): Job => ({
      ...this.limits,
      ...job,
      seconds: this.limits.seconds && factor * this.limits.seconds,
    });
    let run = await this.observe(mix, limit(checked ? CHECKED_SLOWDOWN : 1));
    // A derived limit is a guess, and a busy machine can exceed it. So the first hang must outlast a longer one.
    if (run.stopped === "timeout" && timeout === undefined && !this.hangsAreKnown && !checked) {
      run = await this.observe(mix, limit(2));
      if (run.stopped === "timeout") this.hangsAreKnown = true;
      else this.limits.seconds = Math.max(this.limits.seconds ?? 0, 2 * run.seconds);
    }
    let judgement = this.bench.test.judge(run);
    if (
      judgement.verdict === "fail" &&
      failMatch !== undefined &&
      !run.matched &&
      !new RegExp(failMatch).test(judgement.ending)
    ) {
      judgement = { verdict: "skip", ending: `${judgement.ending}, which --fail-match does not match` };
    }
    appendFileSync(
      run.log,
      `\n# ${judgement.verdict}: ${judgement.ending}\n${judgement.detail ? `# ${judgement.detail}\n` : ""}`,
    );
    return {
      ...judgement,
      signature:
        run.stdout &&
        digest(run.status, digestBytes(run.stdout), [...run.files.values()].map(digestBytes)).slice(0, 16),
      // The checks of Fortran and D report only on stderr.
      notes: checked ? `${run.notes}\n${run.tail}` : run.notes,
      seconds: run.seconds,
      log: run.log,
    };
  }

  private async observeGood(limits = this.limits): Promise<Execution> {
    const { history, test } = this.bench;
    history.claim();
    const key = history.journal ? digest("good", await this.bench.keyOf(GOOD_MIX)) : "";
    const run = await journaledExecution(history.journal, key, () =>
      this.observe(GOOD_MIX, { ...limits, label: GOOD.mix }),
    );
    history.add(GOOD, {
      verdict: test.goodFailure(run) === undefined ? "pass" : "fail",
      ending: endingOf(run),
      seconds: run.seconds,
    });
    return run;
  }

  private async observe(mix: Mix, job: Job): Promise<Execution> {
    const { test, sandbox, runner } = this.bench;
    const seconds = job.seconds && (test.timeLimit?.(job.seconds) ?? job.seconds);
    if (this.mixesInUse++ === 0) this.bench.tidy();
    try {
      const run = await runner.observe(test, sandbox, await this.bench.layOut(mix), {
        ...job,
        seconds,
        runEnv: mix.runEnv,
        watch: mix.watch,
      });
      this.bench.verify(run);
      return run;
    } finally {
      this.mixesInUse--;
    }
  }

  /** The good build has failed. Tells the limit on file size from a flaky test and from a real failure. */
  private async secondChance(failed: Execution): Promise<Execution> {
    const { test } = this.bench;
    const said = lastWords(failed);
    if (SHELL_CANNOT_RUN.includes(failed.status)) {
      throw new InputError(
        `the test cannot be run: ${test.description}`,
        "It runs in a shell in the current folder, and {} is the mixed program.",
        said,
      );
    }
    const failure = `${endingOf(failed)}${said ? `: "${said}"` : ""}`;
    const passes = (run: Execution): boolean => test.goodFailure(run) === undefined;
    const tries = failed.stopped
      ? 1
      : GOOD_FAILURES.runs * failed.seconds < GOOD_FAILURES.seconds
        ? GOOD_FAILURES.runs
        : 2;
    let unlimited = failed;
    for (let tried = 1; tried < tries && !passes(unlimited); tried++)
      unlimited = await this.observeGood({ seconds: this.limits.seconds });
    if (!passes(unlimited)) {
      const hint = failed.stopped ? "Raise --timeout" : "Choose --good flags under which the test passes";
      throw new Inconclusive(`The good build fails (${failure}).\n${hint}. The run's log is ${failed.log}`);
    }
    // If the limit was at fault, the good build fails under it each time, and passes without it.
    for (let round = 0; round < 4; round++) {
      if (!passes(await this.observeGood()) && passes(await this.observeGood({ seconds: this.limits.seconds })))
        continue;
      await this.learn(unlimited);
      throw new FlakyGoodBuild(`The log of a failing run (${failure}) is ${failed.log}`);
    }
    this.limits.mostFileBytes = undefined;
    return unlimited;
  }
}

import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Options } from "../config/schema.js";
import { digest, digestBytes } from "../model/digest.js";
import { BuildError, FlakyGoodBuild, Inconclusive, InputError, MixMissed } from "../model/errors.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import { GOOD_BUILD, type Purpose, type Verdict } from "../model/run.js";
import { terminationOf } from "../system/supervise.js";
import type { History } from "./history.js";
import type { Instrument, Observation } from "./instruments/instrument.js";
import { journaledExecution, journaledObservation } from "./journaled.js";
import { derivedTimeout, endingOf, type Execution, lastLines, lastWords, type Test } from "./judges/test.js";
import type { Layouts } from "./layouts.js";
import type { MixKeys } from "./mix-key.js";
import { Remembered } from "./remembered.js";
import type { Job, Limits, Runner } from "./runner.js";
import type { Layout } from "./sandbox/sandbox.js";

/** Keeps an endless loop from filling the disk. Lifted if the good build needs more. */
const MOST_FILE_BYTES = 2 ** 30;
const SHELL_CANNOT_RUN = [126, 127];
/** A good build that fails this often in a row is broken, and not flaky. A slow test gets two. */
const GOOD_FAILURES = { runs: 5, seconds: 10 };

export interface GoodEnd {
  seconds: number;
  notes: string[];
}

/** Builds mixes, runs the test on them and judges each run. */
export class Trials {
  /** About the sandbox. */
  private readonly notes: string[] = [];
  private readonly limits: Limits;
  private readonly remembered = new Remembered();
  private first?: Promise<Execution>;
  private established?: Promise<GoodEnd>;
  private hangsAreKnown = false;
  private unbuilt = 0;
  private mixesInUse = 0;

  constructor(
    readonly test: Test,
    readonly layouts: Layouts,
    private readonly runner: Runner,
    private readonly history: History,
    private readonly keys: MixKeys,
    private readonly options: Options,
  ) {
    this.limits = { seconds: options.timeout, mostFileBytes: MOST_FILE_BYTES };
  }

  /** Runs the good build, which must pass, and takes the measure of the test from it. */
  establish(): Promise<GoodEnd> {
    return (this.established ??= this.runGood());
  }

  /** Whether the first run of the good build exits with 0. */
  async goodRunSucceeds(): Promise<boolean> {
    const { status, stopped } = await this.firstGoodRun();
    return status === 0 && !stopped;
  }

  /** After a passing bad build: throws unless the test notices when the mixed files are broken on purpose. */
  async requireMixToRun(): Promise<void> {
    const stubs = await this.layouts.withStubs();
    if (!stubs || (await this.notices(stubs))) return;
    throw new MixMissed(
      "never ran",
      "the test never ran the mixed code: it still passes when every file that differs is broken on purpose",
      `It may run an installed program or a copy. ${this.test.takesProgram ? "Make it run the program that it is given" : "Name the program in the build folder, or write {} for it in --test"}.`,
    );
  }

  /** A mix that does not build cannot tell. */
  async run<T>(mix: Mix, purpose: Purpose, instrument?: Instrument<T>, signal?: AbortSignal): Promise<Observation<T>> {
    const { history } = this;
    const label = purpose.label ?? purpose.mix;
    let observation: Observation<unknown>;
    try {
      const journal = purpose.isFresh ? undefined : history.journal;
      const key = journal ? (await this.keys.of(mix)) + (instrument?.id ?? "") : "";
      history.claim();
      let isNew = false;
      observation = await journaledObservation(journal, key, async () => {
        isNew = true;
        await this.remembered.check((again, was) => this.repeatRemembered(again, was));
        return this.judged(mix, { label, instrument, signal }, purpose);
      });
      if (!isNew && !instrument) this.remembered.add(key, mix, observation.run.verdict);
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      const log = join(this.runner.logs, `unbuilt-${++this.unbuilt}.log`);
      writeFileSync(log, `# ${label}\n${error.detail ?? ""}\n`);
      observation = { run: { verdict: "skip", ending: error.message, seconds: 0, log } };
    }
    history.add(purpose, observation.run);
    return observation as Observation<T>;
  }

  private async repeatRemembered(mix: Mix, was: Verdict): Promise<Verdict> {
    const purpose = { step: "resume", mix: `a mix that ${was === "pass" ? "passed" : "failed"} before` };
    const { run } = await this.judged(mix, { label: purpose.mix }, purpose);
    this.history.add(purpose, run);
    return run.verdict;
  }

  /** Journals and reports of version 1 call the stubs "decoys". */
  private async notices(stubs: Layout): Promise<boolean> {
    const { test, history } = this;
    history.claim();
    const key = digest("decoys", await this.keys.of(GOOD_MIX));
    const noticed = history.journal?.take(key, z.boolean());
    if (noticed !== undefined) return noticed;
    const label = "stubs in place of all that differs";
    const run = await this.runner.execute(test, stubs, { ...this.limits, label });
    const judgement = test.judge(run);
    history.add({ step: "decoys", mix: label }, { ...judgement, seconds: run.seconds });
    history.journal?.add(key, run.tripped || judgement.verdict !== "pass");
    return run.tripped || judgement.verdict !== "pass";
  }

  private firstGoodRun(): Promise<Execution> {
    const start = async (): Promise<Execution> => {
      this.history.journal?.requireSame(
        digest("libraries", await this.keys.of(GOOD_MIX)),
        await this.keys.ofLibraries(),
      );
      return this.whereItWorks(await this.executeGood());
    };
    return (this.first ??= start());
  }

  private async runGood(): Promise<GoodEnd> {
    const good = await this.firstGoodRun();
    return this.learn(this.test.goodFailure(good) === undefined ? good : await this.secondChance(good));
  }

  /** If the good build fails in the sandbox, passes in a plainer one, and fails again in the first, that is the cause. */
  private async whereItWorks(first: Execution): Promise<Execution> {
    const { runner, test } = this;
    const failures = (run: Execution): number => test.failureCount?.(run) ?? Number(run.status !== 0);
    const { sandbox } = runner;
    if (!sandbox.limits || first.stopped || failures(first) === 0) return first;
    const plainer = await sandbox.limits.without();
    if (!plainer) {
      this.notes.push(
        `The private view may be why the good build fails. It is ${sandbox.limits.text}. With a tree under 1 GB, a copy would be tried.`,
      );
      return first;
    }
    runner.sandbox = plainer;
    const second = await this.executeGood().finally(() => (runner.sandbox = sandbox));
    if (failures(second) >= failures(first) || failures(await this.executeGood()) <= failures(second)) return first;
    runner.sandbox = plainer;
    this.notes.push(
      `The test does not work in the usual private view: ${sandbox.limits.text}. So each run got a copy of your tree.`,
    );
    return second;
  }

  private async learn(good: Execution): Promise<GoodEnd> {
    this.limits.seconds ??= derivedTimeout(good.seconds);
    return {
      seconds: good.seconds,
      notes: [...this.notes, ...((await this.test.learn?.(good, () => this.executeGood())) ?? [])],
    };
  }

  private async judged(mix: Mix, job: Job, { mayConfirm, side }: Purpose): Promise<Observation<unknown>> {
    const { timeout, failMatch } = this.options;
    const slowdown = job.instrument?.slowdown;
    const limit = (factor: number): Job => ({
      ...this.limits,
      ...job,
      keeps: (run) => mayConfirm === true && this.test.judge(run).verdict === "fail",
      seconds: this.limits.seconds && factor * this.limits.seconds,
    });
    let execution = await this.execute(mix, limit(slowdown ?? 1));
    // A derived limit is a guess, and a busy machine can exceed it. So the first hang must outlast a longer one.
    if (execution.stopped === "timeout" && timeout === undefined && !this.hangsAreKnown && !job.instrument) {
      execution = await this.execute(mix, limit(2));
      if (execution.stopped === "timeout") this.hangsAreKnown = true;
      else this.limits.seconds = Math.max(this.limits.seconds ?? 0, 2 * execution.seconds);
    }
    const { status, stdout, files, matched, seconds, log, seen, problem } = execution;
    let judgement = this.test.judge(execution);
    if (
      judgement.verdict === "fail" &&
      failMatch !== undefined &&
      !matched &&
      !new RegExp(failMatch).test(judgement.ending)
    )
      judgement = { verdict: "skip", ending: `${judgement.ending}, which --fail-match does not match` };
    appendFileSync(
      log,
      `\n# ${judgement.verdict}: ${judgement.ending}\n${judgement.detail ? `# ${judgement.detail}\n` : ""}`,
    );
    const signature = stdout && digest(status, digestBytes(stdout), [...files.values()].map(digestBytes)).slice(0, 16);
    const shown = judgement.verdict === "fail" && {
      output: lastLines(judgement.output ?? execution.tail),
      files: execution.kept,
      change: side === "good" ? this.test.changeIn?.(execution) : undefined,
    };
    return {
      run: { termination: terminationOf(execution), ...judgement, ...shown, signature, seconds, log },
      seen,
      problem,
    };
  }

  private async executeGood(limits = this.limits): Promise<Execution> {
    const { history, test } = this;
    history.claim();
    const key = history.journal ? digest("good", await this.keys.of(GOOD_MIX)) : "";
    let isNew = false;
    const run = await journaledExecution(history.journal, key, () => {
      isNew = true;
      return this.execute(GOOD_MIX, {
        ...limits,
        label: GOOD_BUILD.mix,
        keeps: (good) => test.goodFailure(good) !== undefined,
      });
    });
    if (!isNew && test.goodFailure(run) === undefined) this.remembered.add(key, GOOD_MIX, "pass");
    history.add(GOOD_BUILD, {
      verdict: test.goodFailure(run) === undefined ? "pass" : "fail",
      ending: endingOf(run),
      seconds: run.seconds,
    });
    return run;
  }

  private async execute(mix: Mix, job: Job): Promise<Execution> {
    const { test, layouts } = this;
    const seconds = job.seconds && (test.timeLimit?.(job.seconds) ?? job.seconds);
    if (this.mixesInUse++ === 0) layouts.forgetOld();
    try {
      const run = await this.runner.execute(test, await layouts.of(mix), {
        ...job,
        seconds,
        testSeconds: job.seconds,
        mix,
      });
      layouts.verify(run);
      return run;
    } finally {
      this.mixesInUse--;
    }
  }

  /** The good build has failed. Tells the limit on file size from a flaky test and from a real failure. */
  private async secondChance(failed: Execution): Promise<Execution> {
    const { test } = this;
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
      unlimited = await this.executeGood({ seconds: this.limits.seconds });
    if (!passes(unlimited)) {
      const hint = failed.stopped ? "Raise --timeout" : "Choose --good flags under which the test passes";
      const kept = failed.kept && `The files that it wrote are in ${failed.kept.folder}`;
      throw new Inconclusive(
        [`The good build fails (${failure}).`, ...this.notes, `${hint}. The run's log is ${failed.log}`, kept]
          .filter(Boolean)
          .join("\n"),
      );
    }
    // If the limit was at fault, the good build fails under it each time, and passes without it.
    for (let pairs = 0; pairs < 4; pairs++) {
      if (!passes(await this.executeGood()) && passes(await this.executeGood({ seconds: this.limits.seconds })))
        continue;
      await this.learn(unlimited);
      throw new FlakyGoodBuild(`The log of a failing run (${failure}) is ${failed.log}`);
    }
    this.limits.mostFileBytes = undefined;
    return unlimited;
  }
}

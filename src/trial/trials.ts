import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "../config/schema.js";
import { BuildError, Inconclusive, InputError } from "../model/errors.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import type { Run } from "../model/run.js";
import type { Layout, Placement } from "./placement.js";
import type { Limits, Runner } from "./runner.js";
import { endingOf, lastWords, type Observation, type Test } from "./test.js";

/** Keeps an endless loop from filling the disk. Lifted if the good build needs more. */
const MOST_FILE_BYTES = 2 ** 30;
const SHELL_CANNOT_RUN = [126, 127];
export const GOOD_LABEL = "everything good";

/** Generous to a short test, where start-up noise is most of the time, and less so to a long one. */
export function derivedTimeout(goodSeconds: number): number {
  return 2 + Math.min(10 * goodSeconds, 60 + 3 * goodSeconds);
}

export interface Bench {
  test: Test;
  placement: Placement;
  runner: Runner;
  layOut(mix: Mix): Promise<Layout>;
  /** Throws if what ran was not the mix. */
  verify(run: Observation): void;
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
    const { test, placement, runner } = this.bench;
    const run = await runner.observe(test, placement, layout, this.limits, label);
    return run.tripped || test.judge(run).verdict !== "pass";
  }

  private async runGood(): Promise<GoodEnd> {
    const { test } = this.bench;
    const again = (): Promise<Observation> => this.observe(GOOD_MIX, GOOD_LABEL);
    let good = await again();
    if (test.objection(good) !== undefined) good = await this.secondChance(good);
    this.limits.seconds ??= derivedTimeout(good.seconds);
    return { seconds: good.seconds, notes: (await test.learn?.(good, again)) ?? [] };
  }

  /** A mix that does not build cannot tell. */
  async run(mix: Mix, label: string): Promise<Run> {
    try {
      return await this.judged(mix, label);
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      const log = join(this.bench.runner.logs, `unbuilt-${++this.unbuilt}.log`);
      writeFileSync(log, `# ${label}\n${error.detail ?? ""}\n`);
      return { verdict: "skip", ending: error.message, seconds: 0, log };
    }
  }

  private async judged(mix: Mix, label: string): Promise<Run> {
    let run = await this.observe(mix, label);
    // A derived limit is a guess, and a busy machine can exceed it. So the first hang must outlast a longer one.
    if (run.stopped === "timeout" && this.options.timeout === undefined && !this.hangsAreKnown) {
      run = await this.observe(mix, label, { ...this.limits, seconds: 2 * (this.limits.seconds ?? 0) });
      if (run.stopped === "timeout") this.hangsAreKnown = true;
      else this.limits.seconds = Math.max(this.limits.seconds ?? 0, 2 * run.seconds);
    }
    let judgement = this.bench.test.judge(run);
    const { failMatch } = this.options;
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
    return { ...judgement, seconds: run.seconds, log: run.log };
  }

  private async observe(mix: Mix, label: string, limits = this.limits): Promise<Observation> {
    const { test, placement, runner } = this.bench;
    const seconds = limits.seconds && (test.timeLimit?.(limits.seconds) ?? limits.seconds);
    const run = await runner.observe(test, placement, await this.bench.layOut(mix), { ...limits, seconds }, label);
    this.bench.verify(run);
    return run;
  }

  /** The good build has failed. Tells the limit on file size from a flaky test and from a real failure. */
  private async secondChance(failed: Observation): Promise<Observation> {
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
    const unlimited = failed.stopped
      ? failed
      : await this.observe(GOOD_MIX, GOOD_LABEL, { seconds: this.limits.seconds });
    if (test.objection(unlimited) !== undefined) {
      const hint = failed.stopped ? "Raise --timeout" : "Choose --good flags under which the test passes";
      throw new Inconclusive(`The good build fails (${failure}).\n${hint}. The run's log is ${failed.log}`);
    }
    if (test.objection(await this.observe(GOOD_MIX, GOOD_LABEL)) === undefined) {
      throw new Inconclusive(
        `The good build failed once (${failure}) and then passed twice, so a failure proves nothing.\nThe run's log is ${failed.log}`,
      );
    }
    this.limits.mostFileBytes = undefined;
    return unlimited;
  }
}

import type { Builder } from "../build/builder.js";
import type { Differences } from "../build/differences.js";
import type { Scope } from "../build/link/scope.js";
import type { Plan } from "../build/plan.js";
import type { Options } from "../config/schema.js";
import { allEnded, present } from "../model/collections.js";
import { type Culprit, passesFor } from "../model/culprit.js";
import { ToolError } from "../model/errors.js";
import type { Emit } from "../model/events.js";
import { badMix, type Mix } from "../model/mix.js";
import { shownPath } from "../model/paths.js";
import { type Disregard, disregarding, outcomeOf, type Purpose, type Run, type Verdict } from "../model/run.js";
import type { Unit } from "../model/unit.js";
import type { Helper } from "../system/c-helper.js";
import { crossTool, foreignArchitecture } from "../system/cross-tools.js";
import type { GoodEnd } from "../trial/good-runs.js";
import type { History } from "../trial/history.js";
import type { Instrument, Observation } from "../trial/instruments/instrument.js";
import { neverBuiltNote, SuiteTest } from "../trial/judges/suite.js";
import type { Test } from "../trial/judges/test.js";
import type { Layout } from "../trial/sandbox/sandbox.js";
import type { Trials } from "../trial/trials.js";
import type { Gap } from "./gaps.js";
import type { Mode } from "./mode.js";

const DISREGARDED: Record<Disregard, string> = {
  digits: `The bad build hangs or crashes, and that failure was searched. Some mixes only change the digits of numbers, which is another one and counted as passing. Once the first is mended, search again.`,
  exits:
    "The bad build hangs or crashes, and no culprit of the other failures does. So that was searched by itself, and comes first.",
};

/** What the test was seen not to use. */
export interface Unused {
  /** These stay as they were built, on both sides. */
  units: readonly Unit[];
  /** Functions, without their suffixes. One may still run where it is inlined. */
  symbols?: ReadonlySet<string>;
}

/** Both sides built in one mode. Everything that locates or diagnoses takes this, and nothing else of the machinery. */
export class Session {
  readonly plan: Plan;
  readonly test: Test;
  readonly everythingBad: Mix;

  constructor(
    readonly options: Options,
    readonly mode: Mode,
    readonly builder: Builder,
    readonly scope: Scope,
    readonly differences: Differences,
    private readonly trials: Trials,
    readonly history: History,
    readonly emit: Emit,
    readonly gaps: Gap[] = [],
    /** What a reader must know to weigh the answer. */
    readonly notes = new Set<string>(),
    readonly unused: Unused = { units: [] },
    private readonly disregard?: Disregard,
  ) {
    this.plan = builder.plan;
    this.test = trials.test;
    this.everythingBad = badMix(differences.units, differences.link ? "bad" : "good");
  }

  /** How many units `--only` and `--exclude` keep on the good side, if any. */
  get keptGood(): number | undefined {
    const { scope, plan } = this;
    return (
      scope.graph.units.filter((unit) => !plan.suspects.has(unit) && unit.language !== "assembly").length || undefined
    );
  }

  /** Why a passing bad build would not show that the user's own passes. */
  get doubts(): string[] {
    const unbuilt = this.test instanceof SuiteTest ? this.test.neverBuilt : [];
    return [
      ...this.gaps.flatMap(({ text, isDoubt }) => (isDoubt ? text : [])),
      ...(unbuilt.length > 0 ? [neverBuiltNote(unbuilt)] : []),
    ];
  }

  /** The same session, in which these failures count as passes. */
  disregarding(what: Disregard | undefined): Session {
    const { options, mode, builder, scope, differences, trials, history, emit, gaps, notes, unused } = this;
    return new Session(options, mode, builder, scope, differences, trials, history, emit, gaps, notes, unused, what);
  }

  /** Whether the test exits with 0 on the good build. `establish` goes on from that run. */
  goodRunSucceeds(): Promise<boolean> {
    return this.trials.good.succeeds();
  }

  /** Runs the good build, which must pass. Only the first call runs anything. */
  establish(): Promise<GoodEnd> {
    return this.trials.good.establish();
  }

  /** After a passing bad build: throws unless the test can be shown to run the mixed code. */
  requireMixToRun(): Promise<void> {
    return this.trials.requireMixToRun();
  }

  /** Runs the mix until it fails, or has passed `passes` times. */
  async run(mix: Mix, purpose: Purpose, passes = 1): Promise<Run> {
    return (await this.observe(mix, undefined, purpose, passes)).run;
  }

  /** The same, with what the instrument saw in the run that decided. */
  async observe<T>(
    mix: Mix,
    instrument: Instrument<T> | undefined,
    purpose: Purpose,
    passes = 1,
  ): Promise<Observation<T>> {
    this.working(`${purpose.step}: ${purpose.mix}`);
    for (let left = passes; ;) {
      const batch = Math.min(left, this.options.testJobs ?? 1);
      const all = await allEnded(Array.from({ length: batch }, () => this.trial(mix, purpose, instrument)));
      const first = (verdict: Verdict): Observation<T> | undefined => all.find(({ run }) => run.verdict === verdict);
      const decisive = first("fail") ?? first("skip") ?? present(all[0]);
      if (decisive.run.verdict === "pass" && (left -= batch) > 0) continue;
      this.emit({ type: "run", text: `${purpose.mix}: ${outcomeOf(decisive.run)}`, repeat: false });
      return decisive;
    }
  }

  /** One run, for a caller that reports progress in its own way. */
  async trial<T>(
    mix: Mix,
    purpose: Purpose,
    instrument?: Instrument<T>,
    signal?: AbortSignal,
  ): Promise<Observation<T>> {
    const observation = await this.trials.run(mix, purpose, instrument, signal);
    if (observation.problem)
      this.note(`The ${instrument?.id ?? "probe"} of a run could not be read: ${observation.problem}`);
    const run = disregarding(this.disregard, observation.run);
    if (run.isDisregarded && this.disregard) this.note(DISREGARDED[this.disregard]);
    return { ...observation, run };
  }

  /** Before the good build has run. It is stopped after `seconds`. */
  watch<T>(mix: Mix, instrument: Instrument<T>, purpose: Purpose, seconds: number): Promise<Observation<T>> {
    this.working(`${purpose.step}: ${purpose.mix}`);
    return this.trials.watch(mix, instrument, purpose, seconds);
  }

  /** The files of a mix, for a command that hands them on. */
  layOut(mix: Mix): Promise<Layout> {
    return this.trials.layouts.of(mix);
  }

  /** The path of a C helper, to link into a mix. */
  async helper(helper: Helper): Promise<string> {
    const unit = present(this.differences.units[0] ?? this.scope.graph.units[0]);
    const foreign = foreignArchitecture((await this.builder.compiler.plainObject(unit)).path);
    const compiler = foreign && crossTool(foreign, "gcc", unit.driver[0]);
    if (foreign && !compiler) throw new ToolError(`no GCC for ${foreign.name} was found`, "Install one.");
    return this.trials.helper({ ...helper, compiler });
  }

  /** How often a mix must pass to show that it lacks the fault of any of these. */
  passesFor(...culprits: readonly Pick<Culprit, "counts" | "isThreaded">[]): number {
    return Math.max(...culprits.map((culprit) => passesFor(culprit, this.options.confidence)));
  }

  /** A path as the user would write it. */
  shown(path: string): string {
    return shownPath(path, this.plan.cwd);
  }

  addGaps(gaps: readonly Gap[]): void {
    this.gaps.push(...gaps);
  }

  note(text: string): void {
    this.notes.add(text);
  }

  working(text: string): void {
    this.emit({ type: "working", text });
  }
}

import { Inconclusive } from "../../model/errors.js";
import type { SuiteSummary } from "../../model/report.js";
import { count, listed } from "../../model/wording.js";
import type { Failures, Suite, SuiteCase } from "../../project/suites/suite.js";
import { terminationOf } from "../../system/supervise.js";
import { derivedTimeout, endingOf, type Execution, type Judgement, type Test } from "./test.js";

/** The build's own tests, or those of them that are `wanted`. Only a test that passes in the good build counts. */
export class SuiteTest implements Test {
  readonly description: string;
  readonly takesProgram = false;
  readonly mayBuild = false;
  readonly keepsStdout = false;
  readonly mentions: readonly string[];
  readonly files: readonly string[];
  /** The tests that fail in the good build. */
  leftOut: ReadonlySet<string> = new Set();
  private readonly cases?: readonly SuiteCase[];

  constructor(
    readonly suite: Suite,
    /** For one test. */
    private seconds: number | undefined,
    private readonly wanted?: readonly string[],
  ) {
    this.cases = wanted && withPredecessors(suite.cases, wanted);
    this.description = wanted
      ? `${wanted.length} of ${suite.tool}'s ${count(suite.cases.length, "test")}`
      : `${suite.tool}'s ${count(suite.cases.length, "test")}`;
    this.mentions = (this.cases ?? suite.cases).flatMap(({ words }) => words);
    this.files = [suite.resultFile];
  }

  command(): readonly string[] {
    return this.suite.command(this.cases, this.seconds);
  }

  /** The tool stops a test that hangs, and goes on with the next. */
  timeLimit(forOne: number): number {
    return forOne * (1 + (this.cases ?? this.suite.cases).length);
  }

  goodFailure(good: Execution): string | undefined {
    const failed = this.failuresOf(good);
    return !failed || this.wanted?.some((name) => failed.has(name)) ? endingOf(good) : undefined;
  }

  learn(good: Execution): Promise<string[]> {
    this.leftOut = new Set(this.failuresOf(good)?.keys());
    if (this.suite.cases.every(({ name }) => this.leftOut.has(name))) {
      throw new Inconclusive(
        `The good build fails all of ${this.description}.\nBuild the tests, or choose --good flags under which they pass. The run's log is ${good.log}`,
      );
    }
    this.seconds ??= derivedTimeout(good.seconds);
    return Promise.resolve([]);
  }

  judge(run: Execution): Judgement {
    const failed = this.failuresOf(run);
    if (!failed) return { verdict: run.stopped ? "fail" : "skip", ending: `${this.suite.tool}: ${endingOf(run)}` };
    const counts = (name: string): boolean => !this.leftOut.has(name) && (this.wanted?.includes(name) ?? true);
    const tests = [...failed.keys()].filter(counts).sort();
    const ignored = [...failed.keys()].filter((name) => !counts(name));
    if (tests.length === 0) return { verdict: "pass", ending: "no test fails", ignored };
    const ends = tests.flatMap((name) => failed.get(name) ?? []);
    const termination = ends.find(({ kind }) => kind !== "exit") ?? terminationOf(run);
    return {
      verdict: "fail",
      ending: `${tests.length === 1 ? "test" : "tests"} ${listed(tests, 3)}`,
      termination,
      tests,
      ignored,
    };
  }

  summary(regressing: string[]): SuiteSummary {
    return { tool: this.suite.tool, tests: this.suite.cases.length, regressing, leftOut: [...this.leftOut].sort() };
  }

  private failuresOf({ files, status, stopped, tail }: Execution): Failures | undefined {
    return stopped ? undefined : this.suite.failures(files.get(this.suite.resultFile)?.toString(), status, tail);
  }
}

function withPredecessors(cases: readonly SuiteCase[], wanted: readonly string[]): SuiteCase[] {
  const names = new Set(wanted);
  const byName = new Map(cases.map((each) => [each.name, each]));
  for (const name of names) for (const earlier of byName.get(name)?.after ?? []) names.add(earlier);
  return cases.filter(({ name }) => names.has(name));
}

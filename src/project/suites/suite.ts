import type { Termination } from "../../model/run.js";

/** One test of a build's own suite. */
export interface SuiteCase {
  name: string;
  /** How the suite's tool selects it. */
  selector: string;
  /** Its command, which may name programs of the build. */
  words: readonly string[];
  /** The names of the tests that must run before it. */
  after: readonly string[];
}

export type Failures = ReadonlyMap<string, Termination | undefined>;

/** The tests that a build tool knows. */
export interface Suite {
  tool: string;
  cases: readonly SuiteCase[];
  /** A file that each run writes, and that `failures` reads. */
  resultFile: string;
  /** Runs these cases, or all, and rebuilds nothing. `seconds` limits each. */
  command(cases: readonly SuiteCase[] | undefined, seconds: number | undefined): string[];
  /** The cases that failed, each with how it ended if the tool says so. Nothing if the tool itself failed. */
  failures(results: string | undefined, status: number, output: string): Failures | undefined;
}

/** `scratch` is an empty folder for the tool's logs, and `ask` runs a command whose writes to the build are dropped. */
export type SuiteFinder = (
  folder: string,
  scratch: string,
  ask: (command: string[]) => Promise<string>,
) => Promise<Suite | undefined>;

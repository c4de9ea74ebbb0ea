import type { Run } from "../model/run.js";
import { duration, excerpt } from "../model/wording.js";
import { describeStatus, type Exit } from "../process/supervise.js";
import { type Captured, MOST_COMPARED_MEGABYTES } from "./capture.js";

/** All that was seen of one run, before it is judged. */
export interface Observation extends Exit, Captured {
  /** Of the files that the test asked for, those that this run wrote. */
  files: ReadonlyMap<string, Buffer>;
  log: string;
}

export type Judgement = Omit<Run, "seconds" | "log">;

/** A way to tell a passing program from a failing one. */
export interface Test {
  /** What runs, in words. */
  description: string;
  keepsStdout: boolean;
  /** Files to read after each run. */
  files: readonly string[];
  command(program: string | undefined): readonly string[];
  /** Why this run cannot stand for a good build, if it cannot. */
  objection(good: Observation): string | undefined;
  /** Learns from a good run what passing looks like. `again` is another run of it. Returns notes for the report. */
  learn?(good: Observation, again: () => Promise<Observation>): Promise<string[]>;
  judge(run: Observation): Judgement;
}

export const CANNOT_TELL = 125;

export function endingOf({ stopped, seconds, status }: Observation): string {
  if (stopped === "timeout") return `hang, stopped after ${duration(seconds)}`;
  return stopped === "output" ? `more than ${MOST_COMPARED_MEGABYTES} MB of output` : describeStatus(status);
}

export function lastWords({ tail }: Observation): string | undefined {
  return excerpt(tail.trimEnd().split("\n").at(-1) ?? "", 160) || undefined;
}

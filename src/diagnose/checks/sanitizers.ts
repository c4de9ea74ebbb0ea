// Rebuilds the culprit with run-time checks. They are built without optimisation, which could remove the fault before
// a check sees it, or add one of its own.

import { basename } from "node:path";
import { isSameFile } from "../../locate/extent.js";
import type { Change, Mix } from "../../model/mix.js";
import type { Position } from "../../model/position.js";
import type { Run } from "../../model/run.js";
import { excerpt } from "../../model/wording.js";
import type { CheckReport } from "../../toolchain/diagnosis/check-reports.js";
import type { RuntimeCheck } from "../../toolchain/diagnosis/diagnosis.js";
import { bringsThreads } from "../../toolchain/options.js";
import { sanitizerReports } from "../../trial/instruments/sanitizers.js";
import { type Check, clean, hint, noAnswer, proof, type Result } from "../check.js";
import { ONE_THREAD, type Subject } from "../subject.js";
import { gave } from "../verdict.js";

const MOST_FLAKY_RUNS = 20;

const checksOf = ({ commands, lead }: Subject): RuntimeCheck[] =>
  commands.good.toolchain.family.diagnosis?.checks(lead.unit.language) ?? [];

/** Stops at the first that finds the fault. */
export const sanitizers: Check = {
  id: "sanitizers",
  unavailable: (subject) =>
    checksOf(subject).length > 0
      ? undefined
      : `No run-time checks are known for ${basename(subject.commands.good.driver[0] ?? "")}.`,
  async run(subject) {
    const results: Result[] = [];
    for (const check of checksOf(subject)) if (!results.at(-1)?.proof) results.push(await sanitize(subject, check));
    return results;
  },
};

/** An index out of bounds can look like a race. */
export const bounds: Check = {
  id: "bounds",
  applies: (_, { evidence }) => !gave(evidence, "thread stacks", "found"),
  async run(subject) {
    const check = checksOf(subject).find((each) => each.bounds);
    return check ? [await sanitize(subject, check)] : [];
  },
};

export async function sanitize(subject: Subject, check: RuntimeCheck, driver?: readonly string[]): Promise<Result> {
  const change: Change = { added: [...subject.unoptimised, ["-g"], ...check.options], driver };
  const mix: Mix = { ...subject.mixOf("good", () => change), linkOptions: check.linkOptions };
  // A race could lead to a finding that is only its effect.
  if (subject.unoptimised.some(bringsThreads)) mix.runEnv = ONE_THREAD;
  // What makes a failure flaky may also keep a check from meeting it.
  let left = subject.counts.passes > 0 && !subject.culprit.isThreaded ? Math.min(subject.passes, MOST_FLAKY_RUNS) : 1;
  for (;;) {
    const { run, seen = [] } = await subject.session.observe(mix, sanitizerReports, {
      step: "check",
      mix: `with ${check.name}`,
    });
    if (--left > 0 && seen.length === 0 && run.verdict === "pass") continue;
    const result = resultOf(subject, check, run, seen);
    if (result.proof || result.result !== "found" || !check.goingOn) return result;
    // A report elsewhere may have ended the program before the culprit ran.
    const later = await sanitize(
      subject,
      { ...check, options: [...check.options, ...check.goingOn], goingOn: undefined },
      driver,
    );
    return later.proof ? later : result;
  }
}

function resultOf(
  subject: Subject,
  { name, memory = false }: RuntimeCheck,
  run: Run,
  reports: readonly CheckReport[],
): Result {
  const findings = reports.filter(({ isFinding }) => isFinding);
  for (const report of findings) {
    const at = blame(subject, report, memory);
    if (at)
      return proof("source", `${name} reports at ${subject.placeOf(at)}: ${excerpt(report.message, 160)}.`, { at });
  }
  const [other] = findings;
  if (other) {
    const where = other.positions[0]
      ? `outside the culprit at ${subject.placeOf(other.positions[0])}`
      : "at no known line";
    return hint("source", `${name} reports ${where}, which may be unrelated: ${excerpt(other.message, 160)}.`);
  }
  if (run.verdict === "pass" && reports.length === 0) return clean("source", `${name} finds nothing.`);
  return noAnswer(
    "source",
    `${name} gives no answer: ${reports[0] ? `it stops with ${reports[0].message}` : run.ending}.`,
  );
}

/** The innermost line of the members' own files decides whose report it is. For memory, so does the line that owns it. */
function blame(subject: Subject, { positions }: CheckReport, isAboutMemory: boolean): Position | undefined {
  const { members } = subject.culprit;
  const own = positions.filter(({ file }) =>
    members.some(({ unit, site }) => isSameFile(file, unit.source) || isSameFile(file, site.header ?? "")),
  );
  const hasHelpers = members.some(({ site }) => site.inlined);
  return (isAboutMemory || hasHelpers ? own : own.slice(0, 1)).some((each) => subject.holds(each)) ? own[0] : undefined;
}

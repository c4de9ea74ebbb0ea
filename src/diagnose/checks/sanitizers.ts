// Rebuilds the culprit with run-time checks. They are built without optimisation, which could remove the fault before
// a check sees it, or add one of its own.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { PlannedCompile } from "../../build/plan.js";
import { isSameFile } from "../../locate/extent.js";
import { allEnded, present } from "../../model/collections.js";
import { unlessRefused } from "../../model/errors.js";
import type { Mistake } from "../../model/mistakes.js";
import type { Change, Mix } from "../../model/mix.js";
import { columnOf, type Position } from "../../model/position.js";
import type { Run } from "../../model/run.js";
import type { Option, Unit } from "../../model/unit.js";
import { excerpt } from "../../model/wording.js";
import type { Session } from "../../session/session.js";
import type { CheckReport } from "../../toolchain/diagnosis/check-reports.js";
import type { RuntimeCheck } from "../../toolchain/diagnosis/diagnosis.js";
import { lackingFor } from "../../toolchain/diagnosis/needs.js";
import { bringsThreads } from "../../toolchain/options.js";
import { sanitizerReports } from "../../trial/instruments/sanitizers.js";
import { type Check, clean, hint, noAnswer, proof, type Result } from "../check.js";
import { ONE_THREAD, type Subject } from "../subject.js";
import { gave, isProved } from "../verdict.js";

const MOST_FLAKY_RUNS = 20;

const checksOf = ({ commands, lead }: Subject): RuntimeCheck[] =>
  commands.good.toolchain.family.diagnosis?.checks(lead.unit.language) ?? [];

/** Stops at the first that finds the fault. */
export const sanitizers: Check = {
  id: "sanitizers",
  applies: (_, { evidence }) => !isProved(evidence, "source"),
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

/** How a unit is built for a check. Nothing if it must go through its IR, and gives none. */
export async function changeFor(
  subject: Subject,
  unit: Unit,
  check: RuntimeCheck,
  driver?: readonly string[],
): Promise<Change | undefined> {
  const plain = [...subject.unoptimised, ["-g"]];
  if (!check.editIr) return { added: [...plain, ...check.options], driver };
  const ir = await irOf(subject.session, unit, plain);
  return ir === undefined ? undefined : { ir: { text: check.editIr(ir), options: check.options } };
}

/** The good side's IR under these options, before any pass. */
export async function irOf(
  { plan, builder }: Session,
  unit: Unit,
  options: readonly Option[],
): Promise<string | undefined> {
  const route = (await plan.compile(unit, "good")).toolchain.family.twins?.ir;
  const added = route && [...options, ...route.emit, ...route.unoptimised];
  const made = added && (await unlessRefused(builder.compiler.variant(unit, "good", { added, output: "checked.ll" })));
  return made && readFileSync(made.path, "latin1");
}

/** Why a run with a check says nothing. */
export const troubleOf = ({ ending, detail, verdict }: Run): string =>
  verdict === "skip" && detail ? `${ending} (${excerpt(detail, 160)})` : ending;

export async function sanitize(subject: Subject, check: RuntimeCheck, other?: PlannedCompile): Promise<Result> {
  const { session, units, commands } = subject;
  const lacking = await lackingFor(check, commands.good, session.plan.toolchains);
  if (lacking) return noAnswer("source", lacking);
  const changes = new Map(
    await allEnded(units.map(async (unit) => [unit, await changeFor(subject, unit, check, other?.driver)] as const)),
  );
  if ([...changes.values()].includes(undefined))
    return noAnswer("source", `${check.name} gives no answer: the compiler writes no IR.`);
  const mix: Mix = { ...subject.mixOf("good", (unit) => changes.get(unit)), linkOptions: check.linkOptions };
  // A race could lead to a finding that is only its effect.
  if (subject.unoptimised.some(bringsThreads)) mix.runEnv = ONE_THREAD;
  // What makes a failure flaky may also keep a check from meeting it.
  let left = subject.counts.passes > 0 && !subject.culprit.isThreaded ? Math.min(subject.passes, MOST_FLAKY_RUNS) : 1;
  for (;;) {
    const { run, seen = [] } = await session.observe(mix, sanitizerReports, {
      step: "check",
      mix: `with ${check.name}`,
    });
    if (--left > 0 && seen.length === 0 && run.verdict === "pass") continue;
    const result = await resultOf(subject, check, run, seen);
    if (result.proof || seen.every(({ isFinding }) => !isFinding) || !check.goingOn) return result;
    // That report may have ended the program before the mistake that matters.
    const later = await sanitize(
      subject,
      { ...check, options: [...check.options, ...check.goingOn], goingOn: undefined },
      other,
    );
    return later.proof ? later : result;
  }
}

async function resultOf(
  subject: Subject,
  { name, memory = false }: RuntimeCheck,
  run: Run,
  reports: readonly CheckReport[],
): Promise<Result> {
  const findings = reports.filter(({ isFinding }) => isFinding);
  const said = (report: CheckReport, where: string): string =>
    `${name} reports ${where}: ${excerpt(report.message, 160)}`;
  let harmless: Result | undefined;
  for (const report of findings.filter((each) => isOfCulprit(subject, each, memory))) {
    const more = { at: lineToMend(subject, report), mistake: report.mistake };
    const text = said(
      report,
      `at ${subject.placeOf(subject.files.first(report.positions) ?? present(report.positions[0]))}`,
    );
    if (await matters(subject, report.mistake)) return proof("source", `${text}.`, more);
    harmless ??= hint("source", `${text}. But -fwrapv changes the result on neither side.`, more);
  }
  if (harmless) return harmless;
  const [other] = findings;
  if (other) {
    const [position] = other.positions;
    const where = position
      ? `outside the culprit at ${subject.placeOf(subject.files.first(other.positions) ?? position)}`
      : "at no known line";
    return hint("source", `${said(other, `${where}, which may be unrelated`)}.`, {
      at: lineToMend(subject, other),
      mistake: other.mistake,
    });
  }
  if (run.verdict === "pass" && reports.length === 0) return clean("source", `${name} finds nothing.`);
  return noAnswer(
    "source",
    `${name} gives no answer: ${reports[0] ? `it stops with ${reports[0].message}` : troubleOf(run)}.`,
  );
}

/** Many programs overflow without harm, as in a hash. One that matters changes a side's result once it is made to wrap. */
async function matters(subject: Subject, mistake: Mistake): Promise<boolean> {
  if (mistake !== "signed-overflow" || subject.culprit.isThreaded) return true;
  const wrapping = [["-fwrapv"]];
  return (
    (await subject.withOptions("check", wrapping)) !== "fail" ||
    (await subject.withOptions("check", wrapping, "good", "good, with -fwrapv")) !== "pass"
  );
}

/** The innermost line of the members' own files decides whose report it is. For memory, so does the line that owns it. */
export function isOfCulprit(subject: Subject, { positions }: CheckReport, isAboutMemory: boolean): boolean {
  const { members } = subject.culprit;
  const own = positions.filter(({ file }) =>
    members.some(({ unit, site }) => isSameFile(file, unit.source) || isSameFile(file, site.header ?? "")),
  );
  const hasHelpers = members.some(({ site }) => site.inlined);
  return (isAboutMemory || hasHelpers ? own : own.slice(0, 1)).some((each) => subject.holds(each));
}

/** The access, but for a dangling pointer the variable's declaration. */
export function lineToMend({ files }: Subject, { positions, local, mistake }: CheckReport): Position | undefined {
  const frame = mistake === "dangling-stack" && local ? files.find(local.frame) : undefined;
  if (!frame || !local) return files.first(positions);
  const lines = readFileSync(frame.file, "latin1").split("\n");
  const at =
    local.line ??
    lines.findIndex((text, index) => index + 1 >= frame.line && text.split(/\W+/).includes(local.name)) + 1;
  return at > 0 ? { file: frame.file, line: at, column: columnOf(lines[at - 1], local.name) } : files.first(positions);
}

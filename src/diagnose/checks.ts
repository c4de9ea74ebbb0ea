// Rebuilds the culprit with run-time checks. They are built without optimisation, which could remove the fault before
// a check sees it, or add one of its own.

import { basename } from "node:path";
import { isSameFile, isWithin } from "../locate/extent.js";
import type { Change, Mix } from "../model/mix.js";
import { shownPath } from "../model/paths.js";
import type { Run, Verdict } from "../model/run.js";
import type { Option } from "../model/unit.js";
import { excerpt } from "../model/wording.js";
import { experiment } from "../session/lab.js";
import {
  type CheckReport,
  checkReports,
  type Diagnostic,
  diagnostics,
  type Position,
} from "../toolchain/diagnosis/check-reports.js";
import type { RuntimeCheck } from "../toolchain/diagnosis/diagnosis.js";
import { optionsFrom } from "../toolchain/options.js";
import type { Facts } from "./cause.js";
import type { Subject } from "./subject.js";

const UNOPTIMISED = optionsFrom("-O0 -g");
/** These are not guesses: the compiler has seen the behaviour that it names. */
const SURE_WARNINGS =
  /^-W(return-local-addr|return-stack-address|aggressive-loop-optimizations|unsequenced|sequence-point)$/;
const MOST_FLAKY_RUNS = 20;

export type CheckResult = "found" | "elsewhere" | "clean" | "no answer";

const placeOf = ({ file, line }: Position, { culprit, cwd }: Subject): string => {
  const known = culprit.members.flatMap(({ unit, site }) => [shownPath(unit.source, cwd), site.header ?? []].flat());
  return `${known.find((path) => isSameFile(path, file)) ?? basename(file)}:${line}`;
};

/** The innermost line of the members' own files decides whose report it is. For memory, so does the line that owns it. */
function blame(subject: Subject, { positions }: CheckReport, isAboutMemory: boolean): Position | undefined {
  const { culprit, cwd } = subject;
  const own = positions.filter(({ file }) =>
    culprit.members.some(({ unit, site }) => isSameFile(file, unit.source) || isSameFile(file, site.header ?? "")),
  );
  const holds = (position: Position): boolean => culprit.members.some((member) => isWithin(position, member, cwd));
  const hasHelpers = culprit.members.some(({ site }) => site.inlined);
  return (isAboutMemory || hasHelpers ? own : own.slice(0, 1)).some(holds) ? own[0] : undefined;
}

export async function runCheck(
  subject: Subject,
  facts: Facts,
  check: RuntimeCheck,
  driver?: readonly string[],
): Promise<CheckResult> {
  const { lab, culprit } = subject;
  const change: Change = { added: [...UNOPTIMISED, ...check.options], driver };
  const mix: Mix = {
    ...subject.mixOf("good", () => change),
    linkOptions: check.linkOptions,
    watch: { kind: "checks" },
  };
  let run: Run;
  let reports: CheckReport[];
  // What makes a failure flaky may also keep a check from meeting it.
  let left = culprit.counts.passes > 0 ? Math.min(subject.passes, MOST_FLAKY_RUNS) : 1;
  do {
    run = await experiment(lab, mix, { step: "check", mix: `with ${check.name}` }, 1);
    reports = checkReports(run.notes ?? "");
  } while (--left > 0 && reports.length === 0 && run.verdict === "pass" && !culprit.isThreaded);

  for (const report of reports) {
    const position = blame(subject, report, check.name === "ASan");
    if (!position) continue;
    facts.undefinedBehaviour = true;
    facts.evidence.push(`${check.name} reports at ${placeOf(position, subject)}: ${excerpt(report.message, 160)}.`);
    return "found";
  }
  const [other] = reports;
  const where = other?.positions[0] ? ` at ${placeOf(other.positions[0], subject)}` : "";
  if (other)
    facts.evidence.push(
      `${check.name} reports outside the culprit${where}, which may be unrelated: ${excerpt(other.message, 160)}.`,
    );
  else
    facts.evidence.push(
      run.verdict === "pass" ? `${check.name} finds nothing.` : `${check.name} gives no answer: ${run.ending}.`,
    );
  return other ? "elsewhere" : run.verdict === "pass" ? "clean" : "no answer";
}

/** Whether the unoptimised culprit behaves differently when its local variables start with other values. */
async function readsUnsetVariable(
  subject: Subject,
  facts: Facts,
  initialisers: readonly Option[],
): Promise<CheckResult> {
  const verdictOf = (initialiser: Option[]): Promise<Verdict> =>
    subject.withOptions(
      "check",
      [["-O0"], ...initialiser],
      "good",
      `unoptimised${initialiser[0] ? `, with ${initialiser[0][0]}` : ""}`,
    );
  const verdicts = new Map<Verdict, Option>();
  for (const initialiser of initialisers) verdicts.set(await verdictOf([initialiser]), initialiser);
  const failing = verdicts.get("fail");
  if (failing && (verdicts.has("pass") || (await verdictOf([])) === "pass")) {
    facts.undefinedBehaviour = true;
    facts.evidence.push(
      `Even unoptimised, the result changes with ${failing[0]}: a local variable is read before it is set.`,
    );
    return "found";
  }
  if (failing || !verdicts.has("pass")) return "no answer";
  facts.evidence.push("Filling its local variables with other values changes nothing.");
  return "clean";
}

async function readWarnings(subject: Subject, facts: Facts, options: readonly Option[]): Promise<CheckResult> {
  const messages = options.length > 0 ? ((await subject.compile(options))?.messages() ?? "") : "";
  const telling = ({ flag = "" }: Diagnostic): boolean =>
    SURE_WARNINGS.test(flag) ||
    flag === "-Wdangling-pointer" ||
    options.some(([name]) => name?.startsWith(flag || "?"));
  const warnings = diagnostics(messages, "warning").filter(
    (warning) => telling(warning) && isWithin(warning, subject.lead, subject.cwd),
  );
  const sure = warnings.find(
    ({ flag = "" }) =>
      SURE_WARNINGS.test(flag) ||
      flag === facts.remedy?.warning ||
      (flag === "-Wreturn-type" && subject.lead.unit.language === "c++"),
  );
  const warning = sure ?? warnings[0];
  if (warning)
    facts.evidence.push(`The compiler warns at ${placeOf(warning, subject)}: ${warning.text} [${warning.flag}].`);
  if (sure) facts.undefinedBehaviour = true;
  return sure ? "found" : warning ? "elsewhere" : "clean";
}

/** Stops at the first check that finds the fault. */
export async function runChecks(subject: Subject, facts: Facts): Promise<void> {
  const { language } = subject.lead.unit;
  const { diagnosis } = subject.commands.good.toolchain.family;
  const checks = diagnosis?.checks(language) ?? [];
  if (!diagnosis || checks.length === 0) {
    facts.evidence.push(`No run-time checks are known for ${basename(subject.commands.good.driver[0] ?? "")}.`);
    return;
  }
  const steps = checks.map((check) => () => runCheck(subject, facts, check));
  if (facts.remedy?.points !== "flags") {
    steps.push(() => readWarnings(subject, facts, subject.diagnosis?.warnings(language) ?? []));
    if (diagnosis.initialisers(language).length > 0)
      steps.push(() => readsUnsetVariable(subject, facts, diagnosis.initialisers(language)));
  }
  const results: CheckResult[] = [];
  for (const step of steps) if (!results.includes("found")) results.push(await step());
  facts.isClean = results.every((result) => result === "clean");
}

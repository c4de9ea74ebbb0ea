// Clean checks do not show a compiler to be wrong: some faults escape every check, and another compiler may pass by luck.
// So another compiler vouches only for C and C++ that holds none of the things behind such faults.

import { readdirSync, readFileSync } from "node:fs";
import { basename, delimiter } from "node:path";
import type { PlannedCompile } from "../build/plan.js";
import { isWithin, spanOf } from "../locate/extent.js";
import { allEnded, groupBy, present, unique } from "../model/collections.js";
import type { Language } from "../model/unit.js";
import { codeOnly } from "../source/c-text.js";
import { statusOf } from "../store/file-hashes.js";
import { findProgram } from "../system/find-program.js";
import { diagnostics } from "../toolchain/diagnosis/check-reports.js";
import { type Facts, spelled } from "./cause.js";
import { type CheckResult, runCheck } from "./checks.js";
import type { Subject } from "./subject.js";

const OTHER_DRIVERS: Partial<Record<Language, RegExp>> = { c: /^(clang|gcc)(-\d+)?$/, "c++": /^(clang|g)\+\+(-\d+)?$/ };
const MOST_OTHERS = 2;
/** Promises to the compiler, and sharing, that no sanitizer checks. */
const UNCHECKED =
  /\b(_*restrict_*|_*asm_*|\w*setjmp|sig(nal|action)|\w+_cast|union|volatile|_*[aA]tomic\w*|pthread_\w+|thread|omp|assume\w*|__builtin_(unreachable|assume\w*|constant_p|\w+_address)|noreturn|_Noreturn|__attribute__\s*\(\(\s*_*(pure|const|malloc|nonnull|aligned|returns_nonnull)|__OPTIMIZE__|NDEBUG|__FAST_MATH__)\b/;
const POINTER_CAST = /\(\s*(?!void\s*\*\s*\)\s*0)[\w\s:]+\*+\s*(const\s*)?\)\s*[\w(&]/;

/** The good side's own compiler first, then those of another family. */
async function otherCompilers({ lab, lead, commands }: Subject): Promise<PlannedCompile[]> {
  const pattern = OTHER_DRIVERS[lead.unit.language];
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => statusOf(folder)?.isDirectory());
  const names = unique(folders.flatMap((folder) => readdirSync(folder).filter((name) => pattern?.test(name)))).sort();
  const drivers = [
    commands.good.driver,
    ...names.flatMap((name) => findProgram(name, "/") ?? []).map((path) => [path]),
  ];
  const all = await allEnded(
    drivers.map(async (driver) => ({
      ...commands.bad,
      driver,
      toolchain: await lab.builder.plan.toolchains.of({ ...commands.bad, driver }),
    })),
  );
  const release = ({ toolchain }: PlannedCompile): string =>
    `${toolchain.family.name} ${/\d+\.\d+\.\d+/.exec(toolchain.version)?.[0]}`;
  const others = [...groupBy(all, release)]
    .filter(([name]) => name !== release(commands.bad))
    .map(([, [first]]) => present(first));
  const rank = ({ driver, toolchain }: PlannedCompile): number =>
    driver === commands.good.driver ? 0 : toolchain.family === commands.bad.toolchain.family ? 2 : 1;
  return others
    .filter(({ toolchain }) => toolchain.family.diagnosis)
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_OTHERS);
}

const nameOf = ({ driver }: PlannedCompile): string => basename(driver[0] ?? "");

/** GCC folds some overflows away before its own UBSan sees them. */
async function checkWithOther(subject: Subject, facts: Facts, other: PlannedCompile): Promise<CheckResult> {
  const [check] = other.toolchain.family.diagnosis?.checks(subject.lead.unit.language) ?? [];
  return check
    ? runCheck(subject, facts, { ...check, name: `${nameOf(other)}'s ${check.name}` }, other.driver)
    : "no answer";
}

function uncheckedIn({ culprit, cwd }: Subject): string | undefined {
  for (const member of culprit.members) {
    const span = spanOf(member, cwd);
    if (!span) return "a function whose lines are not known";
    const text = readFileSync(span.file, "latin1");
    const word = UNCHECKED.exec(text.replace(/\/\/.*|\/\*[^]*?\*\//g, ""))?.[0];
    const lines = codeOnly(text).split("\n");
    if (word) return `\`${word}\``;
    if (POINTER_CAST.test((member.site.inlined ? lines : lines.slice(span.first - 1, span.last)).join("\n")))
      return "a pointer cast";
  }
  return undefined;
}

export async function askOtherCompilers(subject: Subject, facts: Facts): Promise<void> {
  const { lead, commands } = subject;
  if (facts.undefinedBehaviour || facts.remedy?.points === "flags" || !OTHER_DRIVERS[lead.unit.language]) return;
  const others = await otherCompilers(subject);
  const foreign = others.find(({ toolchain }) => toolchain.family !== commands.good.toolchain.family);
  const foreignCheck = foreign && (await checkWithOther(subject, facts, foreign));
  if (foreignCheck === "found") return;
  if (others.length === 0) facts.evidence.push("No other compiler is installed to compare with.");

  let vouches = false;
  for (const other of others) {
    const { driver } = other;
    const verdict = await subject.withLead("check", `built by ${nameOf(other)}`, { driver });
    if (verdict === "fail") return bothFail(subject, facts, other);
    if (verdict !== "pass") continue;
    const remarks = other.toolchain.family.diagnosis?.passes.remarks ?? [];
    const said = diagnostics((await subject.compile(remarks, { driver }))?.messages() ?? "", "optimized|remark");
    const doesTheSame =
      !/vect/i.test(facts.pass?.name ?? "") ||
      said.some((remark) => /vectori[sz]ed/.test(remark.text) && isWithin(remark, lead, subject.cwd));
    facts.evidence.push(
      `${nameOf(other)} passes with the same flags${doesTheSame ? "" : ", but does not vectorise it"}.`,
    );
    vouches ||= doesTheSame;
  }

  const isChecked = foreignCheck === "clean" || (foreignCheck === undefined && !facts.remedy);
  if (!vouches || !facts.isClean || !isChecked || !facts.pass || (facts.remedy && !facts.remedy.checkable)) return;
  const unchecked = uncheckedIn(subject);
  if (unchecked)
    facts.evidence.push(
      `The compiler may be wrong, but the source holds ${unchecked}, whose misuse no check would see.`,
    );
  else facts.isVouchedFor = true;
}

/** Two compilers that share no code seldom share a bug, and its cure as well. */
async function bothFail(subject: Subject, facts: Facts, other: PlannedCompile): Promise<void> {
  const { remedy } = facts;
  const isForeign = other.toolchain.family !== subject.commands.bad.toolchain.family;
  const change = { driver: other.driver, added: remedy?.options };
  const sameCure =
    isForeign &&
    remedy &&
    (await subject.withLead("check", `built by ${nameOf(other)} with ${spelled(remedy.options)}`, change)) === "pass";
  facts.evidence.push(`It fails with ${nameOf(other)} too${sameCure ? ", and the same flag cures it there" : ""}.`);
  if (sameCure) facts.undefinedBehaviour = true;
}

// The culprit passes with one thread. These checks tell a race from rounding.

import { basename, join } from "node:path";
import { isWithin } from "../locate/extent.js";
import type { GuiltyRegion } from "../locate/regions.js";
import { isCrash, withRecipes } from "../model/culprit.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import type { Env } from "../model/unit.js";
import { experiment } from "../session/lab.js";
import { checkReports } from "../toolchain/diagnosis/check-reports.js";
import { relaxesArithmetic } from "../toolchain/diagnosis/remedies.js";
import { llvmOpenMpFolder } from "../toolchain/llvm-tools.js";
import { optionsFrom } from "../toolchain/options.js";
import type { Facts } from "./cause.js";
import { runCheck } from "./checks.js";
import type { Subject } from "./subject.js";

/** Differences up to this share may be rounding. Single precision over a long sum gets near it. */
const ROUNDING = 1e-3;
const RUNS_COMPARED = 4;
const LARGE_STACKS: Env = { OMP_STACKSIZE: "512M" };

/** The next power of ten that leaves some room. */
const toleranceFor = (deviation: number): string => `1e${Math.ceil(Math.log10(2 * deviation))}`;

export async function explainWithThreads(
  subject: Subject,
  facts: Facts,
  region: GuiltyRegion | undefined,
): Promise<void> {
  const { lab, culprit } = subject;
  if (isCrash(culprit.run)) {
    const run = await experiment(
      lab,
      { ...culprit.mix, runEnv: LARGE_STACKS },
      { step: "check", mix: "with larger thread stacks" },
      subject.passes,
    );
    if (run.verdict === "pass") {
      facts.evidence.push("It passes with OMP_STACKSIZE=512M: its threads overflow their stacks.");
      facts.fault = "flags";
      return;
    }
  }
  const mayRound = await checkReductions(subject, facts, region);
  const order = region && (await runBackwards(subject, facts, region));
  const bounds = subject.diagnosis?.checks(subject.lead.unit.language).find((check) => check.bounds);
  if (bounds && (await runCheck(subject, facts, bounds)) === "found") facts.fault = "source";
  if (facts.fault) return;

  const { deviation = Infinity } = culprit.run;
  if (order === "matters" && !mayRound) facts.fault = "race";
  else if (await sanitizerSeesRace(subject, facts)) facts.fault = "race";
  else if (mayRound && deviation <= ROUNDING && order !== "matters") facts.fault = "flags";
  else if (mayRound && order === "matters" && deviation < Infinity && deviation > ROUNDING) facts.fault = "race";
  else if (!mayRound && (await resultVaries(subject, facts))) facts.fault = "race";
  if (facts.fault === "flags") facts.evidence.push(onlyRounding(deviation));
}

const onlyRounding = (deviation: number): string =>
  `Only rounding differs, by at most ${deviation.toPrecision(2)} of a value. --tolerance ${toleranceFor(deviation)} would accept it.`;

/** Whether threads may add up floating-point numbers in another order. */
async function checkReductions(subject: Subject, facts: Facts, region: GuiltyRegion | undefined): Promise<boolean> {
  const { deviation } = subject.culprit.run;
  const cure = [["-fno-associative-math"]];
  if (subject.commands.bad.options.some(relaxesArithmetic) && (await subject.withOptions("cure", cure)) === "pass") {
    Object.assign(facts, { cure, fault: "flags" });
    facts.evidence.push(
      "It passes with -fno-associative-math, which keeps reductions in order and the other loops parallel.",
    );
    if (deviation !== undefined && deviation <= ROUNDING) facts.evidence.push(onlyRounding(deviation));
    return true;
  }
  if (!region) return true;
  const reduces = region.directives.some(({ text }) =>
    /\breduction ?\( ?(?!max|min|[&|^.]|i(and|or|eor))|^(atomic|critical)/.test(text),
  );
  facts.evidence.push(
    reduces ? "The region has a reduction, whose order no flag fixes." : "The region has no reduction.",
  );
  return reduces;
}

/** A loop whose iterations are independent gives the same result in any order. */
async function runBackwards(
  subject: Subject,
  facts: Facts,
  { unit, loops, directives }: GuiltyRegion,
): Promise<"matters" | undefined> {
  const isOrdered = directives.some(({ text }) => /\b(lastprivate|ordered|linear|scan)\b/.test(text));
  for (const loop of loops) {
    const reversed = isOrdered ? { refusal: "its directive relies on the order" } : loop.reversed();
    const name = `The loop at line ${loop.line}`;
    if ("refusal" in reversed) {
      facts.evidence.push(`${name} was not run backwards: ${reversed.refusal}.`);
      continue;
    }
    const mix = withRecipes(GOOD_MIX, [[unit, { kind: "compile", side: "good", change: { text: reversed.text } }]]);
    const {
      verdict,
      ending,
      deviation = Infinity,
    } = await experiment(
      subject.lab,
      mix,
      { step: "check", mix: `the loop at line ${loop.line} serial and backwards` },
      1,
    );
    const matters = verdict === "fail" && deviation > ROUNDING && facts.fault !== "flags";
    const result = {
      pass: "gives the same result serially and backwards",
      skip: `could not be run backwards: ${ending}`,
      fail: matters
        ? "gives another result serially and backwards, so an iteration depends on an earlier one"
        : "only rounds differently when run serially and backwards",
    }[verdict];
    facts.evidence.push(`${name} ${result}.`);
    const member = subject.culprit.members.find((each) => each.unit === unit);
    if (matters && member) facts.loop = { member, line: loop.line };
    if (matters) return "matters";
  }
  return undefined;
}

/** With libgomp ThreadSanitizer reports races in correct programs, so the threads must come from LLVM's runtime. */
async function sanitizerSeesRace(subject: Subject, facts: Facts): Promise<boolean> {
  const { toolchain } = subject.commands.bad;
  const folder = llvmOpenMpFolder();
  if (!folder || !toolchain.family.diagnosis?.seesRaces) return false;
  const linkOptions = optionsFrom("-fsanitize=thread -Wl,--no-as-needed").concat([
    [`-L${folder}`],
    [`-Wl,-rpath,${folder}`],
    ["-lomp"],
  ]);
  const mix: Mix = {
    ...subject.mixOf("bad", () => ({ added: optionsFrom("-g -fsanitize=thread") })),
    linkOptions,
    runEnv: { OMP_TOOL_LIBRARIES: join(folder, "libarcher.so") },
    watch: { kind: "checks" },
  };
  const run = await experiment(subject.lab, mix, { step: "check", mix: "with ThreadSanitizer" }, 1);
  const [position] = checkReports(run.notes ?? "")
    .filter(({ message }) => message === "data race")
    .flatMap(({ positions }) =>
      positions.filter((each) => subject.culprit.members.some((member) => isWithin(each, member, subject.cwd))),
    );
  if (position)
    facts.evidence.push(`ThreadSanitizer reports a data race at ${basename(position.file)}:${position.line}.`);
  else
    facts.evidence.push(
      run.verdict === "skip"
        ? `ThreadSanitizer gives no answer: ${run.ending}.`
        : "ThreadSanitizer reports no race in it.",
    );
  return position !== undefined;
}

async function resultVaries({ lab, culprit }: Subject, facts: Facts): Promise<boolean> {
  let varies = culprit.counts.passes > 0;
  for (let runs = 1; runs < RUNS_COMPARED && !varies; runs++) {
    const run = await experiment(lab, culprit.mix, { step: "check", mix: "the failing mix again" }, 1);
    varies = run.verdict === "pass" || run.signature !== culprit.run.signature;
  }
  facts.evidence.push(
    varies
      ? "With threads, its result changes from run to run."
      : `With threads, it fails alike in ${RUNS_COMPARED} runs.`,
  );
  return varies;
}

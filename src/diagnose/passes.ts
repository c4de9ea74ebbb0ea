// The first run of a pass that makes the culprit fail, and the loop that it changed.

import { isDeepStrictEqual } from "node:util";
import { fortranForm, isCodeOf, isWithin, sourceText } from "../locate/extent.js";
import { allEnded, present, unique } from "../model/collections.js";
import type { Verdict } from "../model/run.js";
import type { Option } from "../model/unit.js";
import { count, listed } from "../model/wording.js";
import { firstFailing } from "../search/first-failing.js";
import { loopsOf } from "../source/parallel-loops.js";
import { type Diagnostic, diagnostics } from "../toolchain/diagnosis/check-reports.js";
import type { Pass, PassMethod } from "../toolchain/diagnosis/diagnosis.js";
import type { Facts } from "./cause.js";
import { irChange } from "./ir-change.js";
import type { Subject } from "./subject.js";

const MOST_KEPT_ON = 4;

/** The compile of the lead's file with only so many pass runs. */
export type Limit = (most: number) => Option[];

export async function findPass(subject: Subject, facts: Facts): Promise<void> {
  const method = subject.diagnosis?.passes;
  if (!method || subject.lab.builder.plan.keepLto) return;
  const passes = await dispensable(
    subject,
    method,
    method.read((await subject.compile(method.listing))?.messages() ?? ""),
  );
  if (passes.length === 0) return;
  const limit: Limit = (most) => method.limit(passes, most);
  const probe = (most: number): Promise<Verdict> =>
    most === passes.length
      ? Promise.resolve("fail")
      : subject.withLead("pass", `${most} of ${count(passes.length, "pass run")}`, { added: limit(most) });

  const none = await probe(0);
  if (none === "fail")
    facts.evidence.push(
      "It fails with every optional pass off, so it comes from the front end, inlining or code generation.",
    );
  if (none === "skip")
    facts.evidence.push("No pass is named: with its passes off, the file does not build or the test cannot tell.");
  if (none !== "pass") return;
  // The runs on other functions seldom matter, so they are searched only if the step before the guilty one still fails.
  const stops = unique([
    0,
    ...passes.filter(({ on }) => on === undefined || isCodeOf(on, subject.lead)).map(({ number }) => number),
    passes.length,
  ]);
  const coarse = await firstFailing(0, stops.length - 1, (at) => probe(present(stops[at])));
  const [low, high] = [present(stops[coarse.passing]), present(stops[coarse.failing])];
  const { passing, failing } =
    (await probe(high - 1)) === "pass" ? { passing: high - 1, failing: high } : await firstFailing(low, high, probe);
  if (failing - passing > 1) {
    facts.evidence.push(
      `The guilty pass is one of ${listed(unique(passes.slice(passing, failing).map(({ name }) => name)))}, which cannot be tested apart.`,
    );
    return;
  }

  const pass = (facts.pass = present(passes[passing]));
  const evidence = facts.evidence.push(`It first fails after the pass ${pass.name}.`) - 1;
  facts.ir = await irChange(subject, method, pass, limit);
  facts.loop = await changedLoop(subject, method, pass, limit);
  if (facts.loop)
    facts.evidence[evidence] =
      `It first fails after the pass ${pass.name} changes the loop at line ${facts.loop.line}.`;
}

/** Some GCC versions crash, on some code, without a pass that others can spare. Such a pass stays on. */
async function dispensable(subject: Subject, method: PassMethod, listed: Pass[]): Promise<Pass[]> {
  let passes = listed;
  const compiles = async (most: number): Promise<boolean> =>
    (await subject.compile(method.limit(passes, most))) !== undefined;
  while (passes[0]?.off && listed.length - passes.length < MOST_KEPT_ON && !(await compiles(0))) {
    const { passing: needed } = await firstFailing(0, passes.length, async (most) =>
      (await compiles(most)) ? "fail" : "pass",
    );
    passes = passes.toSpliced(needed, 1).map((pass, at) => ({ ...pass, number: at + 1 }));
  }
  return passes;
}

async function changedLoop(
  subject: Subject,
  method: PassMethod,
  { number, counter }: Pass,
  limit: Limit,
): Promise<Facts["loop"]> {
  const { lead, cwd } = subject;
  const remarksOf = async (added: readonly Option[]): Promise<Diagnostic[]> =>
    diagnostics((await subject.compile([...added, ...method.remarks]))?.messages() ?? "", "optimized|remark").filter(
      ({ text }) => /loop/i.test(text) && !/^\s*inlin/i.test(text),
    );
  const newLines = async (before: readonly Option[], after: readonly Option[]): Promise<number[]> => {
    const [old, now] = await allEnded([remarksOf(before), remarksOf(after)]);
    const added = now?.filter(
      (remark) =>
        now.filter((each) => isDeepStrictEqual(each, remark)).length >
        (old ?? []).filter((each) => isDeepStrictEqual(each, remark)).length,
    );
    return unique((added ?? []).filter((remark) => isWithin(remark, lead, cwd)).map(({ line }) => line));
  };
  if (method.remarks.length === 0) return undefined;

  let lines = await newLines(limit(number - 1), limit(number));
  if (lines.length > 1 && counter) {
    const counted = (most: number): Option[] => [...limit(number), counter.limit(most)];
    const total = (await remarksOf(limit(number))).length;
    const { passing, failing } = await firstFailing(0, total, (most) =>
      subject.withLead("pass", `${counter.name} up to ${most}`, { added: counted(most) }),
    );
    lines = await newLines(counted(passing), counted(failing));
  }
  const [line] = lines;
  if (line === undefined || lines.length > 1) return undefined;
  // A remark may give a line of the loop's body.
  const loops = lead.site.header === undefined ? loopsOf(sourceText(lead.unit), fortranForm(lead.unit)) : [];
  const around = loops.findLast((loop) => loop.line <= line && line <= loop.lastLine);
  return { member: lead, line: lead.unit.language === "fortran" ? (around?.line ?? line) : line };
}

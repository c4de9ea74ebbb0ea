// What every format says, in plain words.

import { groupBy, unique } from "../model/collections.js";
import { memberName } from "../model/culprit.js";
import { isDrift } from "../model/drift-report.js";
import { isRecord } from "../model/record.js";
import type { Cause, CulpritRecord, MemberRecord, Report } from "../model/report.js";
import { count, duration, listed, onSide, shareOfRuns, shortName } from "../model/wording.js";
import { driftHeadline } from "./drift-sentences.js";
import { signoffHeadline } from "./signoff-sentences.js";

export type Context = Pick<Report, "sides" | "culprits" | "restPasses" | "keptGood" | "leftAsBuilt">;

/** What "the rest passes" leaves out. */
export const keptGoodClause = ({ keptGood, sides }: Context): string =>
  keptGood ? `; ${count(keptGood, "unit was", "units were")} kept ${onSide(sides.good)}` : "";

export function culpritName({ members }: CulpritRecord): string {
  return listed(
    members
      .filter(({ takesPart }) => !takesPart)
      .map((member) => memberName(member) + (member.loop === undefined ? "" : `, loop at line ${member.loop}`)),
    8,
  );
}

export function headline(report: Report): string {
  if (isRecord(report)) return signoffHeadline(report);
  if (isDrift(report)) return driftHeadline(report);
  const bad = onSide(report.sides.bad);
  if (report.outcome === "inconclusive") return "Inconclusive";
  return report.outcome === "clean"
    ? `Nothing to find: the test passes ${bad}${keptGoodClause(report)}`
    : `${count(report.culprits.length, "culprit")} ${bad}`;
}

export const isNarrowed = (member: MemberRecord): boolean =>
  member.function !== undefined || member.variable !== undefined || member.among !== undefined;

/** What the runs showed about one culprit. */
export function findingLines(
  { members, failure, difference, inseparable, tests, flaky, cause }: CulpritRecord,
  context: Context,
): string[] {
  const { sides, culprits, restPasses, keptGood, leftAsBuilt } = context;
  const bad = onSide(sides.bad);
  const linkOnly = members.every(({ kind }) => kind === "link");
  const subject = members.some(isOfLto)
    ? unique(members.map(({ file }) => file)).length > 1
      ? "these files"
      : "this file"
    : members.length > 1
      ? "these together"
      : linkOnly
        ? "the link"
        : members[0]?.function
          ? "this function"
          : members[0]?.among
            ? "part of this file"
            : "this file";
  const rest =
    culprits.length === 1 && restPasses
      ? ` Passes with ${keptGood ? "every other suspect" : members.some(isNarrowed) ? "every other file" : "everything else"}${leftAsBuilt ? " that the test uses" : ""} ${bad}${keptGoodClause(context)}.`
      : "";
  const ending = unique([tests ? undefined : failure?.ending, failure?.signal].filter(Boolean)).join(", after ");
  const loops = [...groupBy(cause?.parallelLoops ?? [], ({ file }) => file)];
  return [
    ...ltoLines(members),
    `Fails with only ${subject}${leftAsBuilt ? ", of all that the test uses," : ""} ${bad}${ending ? ` (${ending})` : ""}.${rest}`,
    flaky && `It comes and goes: builds that hold it failed in ${shareOfRuns(flaky.failures, flaky.runs)}.`,
    ...members.flatMap(siteLines),
    tests && `Breaks ${count(tests.length, "test")}: ${listed(tests, 12)}`,
    inseparable
      ? "The test cannot tell when they are parted, so some of them may be innocent."
      : unique(members.map((member) => (members.some(isOfLto) ? member.file : member))).length > 1 &&
        `That build ${failure?.disregarding ? "no longer fails in this way" : "passes"} once any one of them is good.`,
    linkOnly && "No file is needed for this failure: the flags change what the driver links in.",
    linkOnly &&
      !cause &&
      /fast|unsafe-math/.test(sides.bad) &&
      "Fast-math flags add start-up code that flushes tiny numbers to zero in the whole program.",
    failure?.detail && `${difference ? "Largest" : "First"} difference, at ${failure.detail}`,
    ...loops.map(
      ([file, some]) =>
        `Parallel loops in ${file}: ${some.length === 1 ? "line" : "lines"} ${listed(
          some.map(({ line }) => String(line)),
          30,
        )}.`,
    ),
  ].filter((line) => typeof line === "string");
}

const isOfLto = ({ seesInto, mustBeKept, takesPart }: MemberRecord): boolean =>
  Boolean(seesInto ?? mustBeKept ?? takesPart);

function ltoLines(members: readonly MemberRecord[]): string[] {
  const nameOf = ({
    function: name,
    variable,
    file = "",
  }: Pick<MemberRecord, "function" | "variable" | "file">): string =>
    name === undefined ? `${variable ?? "a module"} in ${file}` : `${shortName(name)}() in ${file}`;
  const views = members.flatMap((member) =>
    member.seesInto ? [[nameOf(member), listed(member.seesInto.map(nameOf))]] : [],
  );
  const kept = members.filter(({ mustBeKept }) => mustBeKept);
  const bystanders = members.flatMap(({ takesPart, file = "" }) => (takesPart ? file : []));
  return [
    views.length === 1 && `${views[0]?.join(" fails once it sees into ").replace(/^a module/, "A module")}.`,
    views.length > 1 && `It fails once ${views.map((view) => view.join(" sees into ")).join(", and ")}.`,
    kept.length > 0 &&
      `It passes once the link is told that ${listed(kept.map(nameOf), 12)} ${kept.length > 1 ? "are" : "is"} used.`,
    bystanders.length > 0 &&
      `${listed(bystanders, 12)} only ${bystanders.length > 1 ? "have" : "has"} to take part in link-time optimisation.`,
  ].filter((line) => typeof line === "string");
}

function siteLines({
  file,
  object,
  sharesSource,
  function: name,
  inlinedInto,
  alsoInlinedInto = [],
  inlined,
  among,
}: MemberRecord): (string | undefined)[] {
  return [
    sharesSource ? `The build compiles ${file} more than once. This is its object ${object}.` : undefined,
    inlinedInto &&
      `In the bad build, ${shortName(name ?? "")}() is inlined into ${listed(
        [inlinedInto, ...alsoInlinedInto].map((each) => `${shortName(each)}()`),
        8,
      )}.${alsoInlinedInto.length > 0 ? " Each fails only with inlining, and this is all that they have in common." : ""}`,
    inlined && `No function fails by itself without inlining. Inlined here: ${listed(inlined.map(shortName), 12)}.`,
    among &&
      `The fault in ${file} lies in ${among.length > 1 ? "one of " : ""}${listed(among.map(shortName), 12)}${among.length > 1 ? ", which can only be switched together" : ""}.`,
  ];
}

export const backtraceHeading = ({ failure }: CulpritRecord): string =>
  failure?.signal ? "Backtrace" : "Where it hangs";

export const outputHeading = ({ failure }: CulpritRecord): string =>
  failure?.unbuilt ? `The ${failure.unbuilt === "link" ? "linker" : "compiler"} says` : "The test's last lines";

/** A difference says more than the last lines would. */
export const lastOutput = ({ failure }: CulpritRecord): string | undefined =>
  failure?.detail ? undefined : failure?.output;

/** The files that the output names come first. */
export function keptFilesLine({ failure }: CulpritRecord): string | undefined {
  const { files, output = "" } = failure ?? {};
  const isNamed = (name: string): number => Number(output.includes(name.split("/").at(-1) ?? name));
  return (
    files &&
    `The run wrote ${listed(
      files.names.toSorted((a, b) => isNamed(b) - isNamed(a)),
      4,
    )}, now in ${files.folder}`
  );
}

export interface WayOut {
  sentence: string;
  /** To paste. */
  text?: string;
}

export const workaroundOf = ({ workaround }: Cause): WayOut | undefined =>
  workaround && { sentence: `Workaround, tested: put this ${workaround.where}`, text: workaround.text };

/** The narrowest way out that was seen to work. */
export function wayOut(
  { members, cause }: CulpritRecord,
  { sides, culprits, restPasses, keptGood }: Context,
): WayOut | undefined {
  if (cause?.workaround) return workaroundOf(cause);
  if (culprits.length > 1 || !restPasses || keptGood) return undefined;
  const files = unique(members.flatMap(({ file }) => file ?? []));
  const steps = [
    files.length > 0 && `compile ${listed(files, 8)}`,
    members.some(({ kind }) => kind === "link") && "link",
  ].filter(Boolean);
  return { sentence: `Workaround, tested: ${steps.join(" and ")} ${onSide(sides.good)}` };
}

export function statsLine(report: Report): string {
  const { stats, sides } = report;
  const differing = `, of which ${count(stats.candidates, "differs", "differ")} between ${sides.good} and ${sides.bad}`;
  return `${count(stats.units, "unit")}${isRecord(report) && report.asBuilt && !report.builds.good ? "" : differing}; ${count(stats.testRuns, "test run")} in ${duration(stats.seconds)}`;
}

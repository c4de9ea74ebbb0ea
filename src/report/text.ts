import { unique } from "../model/collections.js";
import type { Culprit, Member, Report } from "../model/report.js";
import { count, listed, printable } from "../model/wording.js";

/** Marks up a piece of text, or leaves it plain. */
export type Paint = (style: "bold" | "dim", text: string) => string;

export function indented(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

/** `mix() in src/hash.c:14`. */
export function memberName({ kind, file = "", function: name, line, header }: Member): string {
  if (kind === "link") return "the link line";
  if (name === undefined) return file;
  const place = `${header ?? file}${line === undefined ? "" : `:${line}`}`;
  return `${name}() in ${place}${header === undefined ? "" : `, compiled in ${file}`}`;
}

/** `at -O3`, but `with clang`. */
function onSide(name: string): string {
  return `${name.startsWith("-O") ? "at" : "with"} ${name}`;
}

/** The answer first, then the evidence, then the next step. */
export function reportText(report: Report, paint: Paint): string {
  const block = (heading: string, lines: readonly string[]): string =>
    [paint("bold", printable(heading)), ...lines.map((line) => indented(printable(line)))].join("\n");
  const blocks: string[] = [];
  if (report.outcome === "clean")
    blocks.push(block(`Nothing to find: the test passes ${onSide(report.sides.bad)}.`, report.notes));
  if (report.outcome === "inconclusive") blocks.push(block("Inconclusive.", [report.reason ?? ""]));
  for (const culprit of report.culprits) {
    blocks.push(
      block(`Culprit ${culprit.id}: ${listed(culprit.members.map(memberName), 8)}`, evidence(culprit, report)),
    );
  }
  if (report.culprits.length > 1 && report.restPasses) {
    blocks.push(
      printable(
        `Passes with everything but ${report.culprits.some(({ members }) => members.some(isNarrowed)) ? "the files of " : ""}these ${count(report.culprits.length, "culprit")} ${onSide(report.sides.bad)}.`,
      ),
    );
  }
  if (report.outcome !== "clean")
    blocks.push(report.notes.map((note) => `${paint("bold", "Note:")} ${printable(note)}`).join("\n"));
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function evidence(
  { members, failure, inseparable, tests }: Culprit,
  { sides, culprits, restPasses }: Report,
): string[] {
  const bad = onSide(sides.bad);
  const linkOnly = members.every(({ kind }) => kind === "link");
  const subject =
    members.length > 1
      ? "these together"
      : linkOnly
        ? "the link"
        : members[0]?.function
          ? "this function"
          : members[0]?.among
            ? "part of this file"
            : "this file";
  const alone = culprits.length === 1 && restPasses;
  const lines = [
    `Fails with only ${subject} ${bad}${failure && !tests ? ` (${failure.ending})` : ""}.${alone ? ` Passes with ${members.some(isNarrowed) ? "every other file" : "everything else"} ${bad}.` : ""}`,
  ];
  lines.push(...members.flatMap(siteLines));
  if (tests) lines.push(`Breaks ${count(tests.length, "test")}: ${listed(tests, 12)}`);
  if (inseparable) lines.push("The test cannot tell when they are parted, so some of them may be innocent.");
  else if (members.length > 1) lines.push("Passes when any one of them is good.");
  if (linkOnly) lines.push("No file is needed for this failure: the flags change what the driver links in.");
  if (linkOnly && /fast|unsafe-math/.test(sides.bad))
    lines.push("Fast-math flags add start-up code that flushes tiny numbers to zero in the whole program.");
  if (failure?.detail) lines.push(`First difference, at ${failure.detail}`);
  if (alone) {
    const files = unique(members.flatMap(({ file }) => file ?? []));
    const steps = [
      files.length > 0 && `compile ${listed(files, 8)}`,
      members.some(({ kind }) => kind === "link") && "link",
    ].filter(Boolean);
    lines.push(`Workaround, tested: ${steps.join(" and ")} ${onSide(sides.good)}`);
  }
  if (failure) lines.push(`Log of the failing run: ${failure.log}`);
  return lines;
}

const isNarrowed = (member: Member): boolean => member.function !== undefined || member.among !== undefined;

function siteLines({ file, function: name, inlinedInto, inlined, among }: Member): string[] {
  return [
    inlinedInto && `In the bad build, ${name}() is inlined into ${inlinedInto}().`,
    inlined && `No function fails by itself without inlining. Inlined here: ${listed(inlined, 12)}.`,
    among &&
      `The fault in ${file} lies in ${listed(among, 12)}${among.length > 1 ? ", which can only be switched together" : ""}.`,
  ].filter((line) => typeof line === "string");
}

import { type DriftReport, isDrift } from "../model/drift-report.js";
import { pinName } from "../model/pin.js";
import { isRecord, isUndecided } from "../model/record.js";
import type { Cause, CulpritRecord, Report } from "../model/report.js";
import { count, onSide, printable } from "../model/wording.js";
import { markedLine, mendLines, otherEvidence, verdictLine } from "./cause-sentences.js";
import { DRIFT_COLUMNS, driftLines, driftRows } from "./drift-sentences.js";
import {
  backtraceHeading,
  type Context,
  culpritName,
  findingLines,
  headline,
  isNarrowed,
  keptFilesLine,
  keptGoodClause,
  lastOutput,
  outputHeading,
  type WayOut,
  wayOut,
  workaroundOf,
} from "./sentences.js";
import { pinHow, signoffLines } from "./signoff-sentences.js";

/** Marks up a piece of text, or leaves it plain. */
export type Paint = (style: "bold" | "dim", text: string) => string;

export function indented(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

function block(heading: string, lines: readonly string[], paint: Paint): string {
  return [paint("bold", printable(heading)), ...lines.map((line) => indented(printable(line)))].join("\n");
}

/** The answer first, then the evidence, then the next step. */
export function reportText(report: Report, paint: Paint): string {
  const { outcome, culprits, notes, sides } = report;
  const record = isRecord(report) ? report : undefined;
  const drift = isDrift(report) && outcome === "found" ? driftBlocks(report, paint) : undefined;
  const explained = culprits.filter(({ cause }) => cause || !drift);
  const blocks = [...(drift ?? []), ...explained.map((culprit) => culpritText(culprit, report, paint))];
  if (culprits.length > 1 && report.restPasses) {
    const narrowed = culprits.some(({ members }) => members.some(isNarrowed));
    blocks.push(
      printable(
        `Passes with ${report.keptGood ? "every suspect" : "everything"}${report.leftAsBuilt ? " that the test uses" : ""} but ${narrowed ? "the files of " : ""}these ${count(culprits.length, "culprit")} ${onSide(sides.bad)}${keptGoodClause(report)}.`,
      ),
    );
  }
  const notesAreTheAnswer = outcome === "clean" && !record;
  if (notesAreTheAnswer) blocks.push(block(`${headline(report)}.`, notes, paint));
  else blocks.push(notes.map((note) => `${paint("bold", "Note:")} ${printable(note)}`).join("\n"));
  if (record) {
    const { shown, notShown, next } = signoffLines(record);
    const pins = record.pins.map((pin) => `Pin ${pinName(pin)}: ${pinHow(pin, record)}`);
    const output = culprits.length === 0 ? record.asBuilt?.output?.split("\n") : undefined;
    const said = output ? ["The test's last lines:", ...output.map((line) => `  | ${line}`)] : [];
    const verdict = isUndecided(record) ? [] : [...pins, ...shown, ...said];
    blocks.unshift(block(`${headline(report)}.`, [...verdict, ...(report.reason ? [report.reason] : [])], paint));
    if (notShown.length > 0) blocks.push(block("Not shown", notShown, paint));
    if (next.length > 0) blocks.push(block("Next", next, paint));
  } else if (outcome === "inconclusive") blocks.push(block(`${headline(report)}.`, [report.reason ?? ""], paint));
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function driftBlocks(report: DriftReport, paint: Paint): string[] {
  const rows = driftRows(report).map((row) => row.map(printable));
  const widths = DRIFT_COLUMNS.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const table = rows.map((row) => {
    const cells = row.flatMap((cell, column) => (widths[column] ? cell.padEnd(widths[column]) : []));
    return `  ${cells.slice(0, -1).join("   ")}   ${paint("dim", cells.at(-1) ?? "")}`;
  });
  return [paint("bold", printable(`${headline(report)}.`)), table.join("\n"), printable(driftLines(report).join("\n"))];
}

const wayLines = (way: WayOut | undefined): string[] =>
  way ? [way.sentence, ...(way.text === undefined ? [] : [indented(way.text, "    ")])] : [];

/** What a user can act on while the search goes on. */
export function verdictText(cause: Cause): string {
  const more = [markedLine(cause) ?? [], wayLines(workaroundOf(cause))].flat();
  return [verdictLine(cause), ...more.map((line) => indented(line))].join("\n");
}

export function culpritText(culprit: CulpritRecord, context: Context, paint: Paint): string {
  const { id, cause, failure } = culprit;
  const [way, output, kept] = [wayOut(culprit, context), lastOutput(culprit), keptFilesLine(culprit)];
  const marked = cause && markedLine(cause);
  const lines = [
    ...(cause ? [verdictLine(cause), ...(marked ? [marked] : []), ...mendLines(culprit), ""] : []),
    ...findingLines(culprit, context),
    ...(output ? [`${outputHeading(culprit)}:`, ...output.split("\n").map((line) => `  | ${line}`)] : []),
    ...(failure?.backtrace
      ? [`${backtraceHeading(culprit)}:`, ...failure.backtrace.map((frame) => indented(frame))]
      : []),
    ...(cause
      ? [...(otherEvidence(cause).length > 0 ? ["Checks:"] : []), ...otherEvidence(cause).map((line) => `  - ${line}`)]
      : []),
    ...wayLines(way),
    ...(failure ? [`Log of the failing run: ${failure.log}`] : []),
    ...(kept ? [kept] : []),
  ];
  return block(`Culprit ${id}: ${culpritName(culprit)}`, lines, paint);
}

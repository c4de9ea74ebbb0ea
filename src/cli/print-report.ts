import { quote } from "shlex";
import type { Options } from "../config/schema.js";
import { isDrift } from "../model/drift-report.js";
import { isRecord } from "../model/record.js";
import type { CulpritRecord, Report } from "../model/report.js";
import { printable } from "../model/wording.js";
import { dryRunText } from "../report/dry-run-text.js";
import { type Paint, reportText } from "../report/text.js";
import { dryRun } from "../commands/dry-run.js";
import { painter } from "./paint.js";
import { inTerminal, printJson } from "./terminal.js";

/** Under `--json` the text goes to stderr, so that stdout holds nothing else. */
export function printAnswer(value: unknown, json: boolean | undefined, textOf: (paint: Paint) => string): void {
  if (json) printJson(value);
  const stream = json ? process.stderr : process.stdout;
  stream.write(textOf(painter(stream)));
}

export function printReport(report: Report, { json, workDir }: Options): void {
  printAnswer(
    report,
    json,
    (paint) =>
      reportText(report, paint) +
      (isRecord(report) || isDrift(report) ? "" : nextSteps(report.culprits[0], workDir, paint)),
  );
}

function nextSteps(culprit: CulpritRecord | undefined, workDir: string | undefined, paint: Paint): string {
  if (!culprit) return "";
  const steps = [
    culprit.cause?.ir && ["show", "see what the pass changed"],
    culprit.failure?.unbuilt ? undefined : ["debug", "open the failing program in gdb"],
    culprit.cause?.fault === "compiler" && !culprit.failure?.unbuilt
      ? ["reduce", "prepare a bug report"]
      : ["replay", "test it again after an edit"],
  ].filter((step) => step !== undefined);
  const rest = `${culprit.id}${workDir === undefined ? "" : ` --work-dir ${quote(workDir)}`}`;
  return `\n${steps.map(([command = "", what = ""]) => `  optbisect ${command.padEnd(6)} ${printable(rest)}   ${paint("dim", what)}\n`).join("")}`;
}

export async function printDryRun(options: Options): Promise<void> {
  const plan = await inTerminal((control) => dryRun(options, control));
  if (options.json) printJson(plan);
  else process.stdout.write(dryRunText(plan, painter(process.stdout)));
}

import type { Command } from "commander";
import { sweepSchema } from "../config/command-schemas.js";
import { flagOf } from "../config/option-types.js";
import { validate } from "../config/validate.js";
import { stretchesOf } from "../model/collections.js";
import { count, duration, printable } from "../model/wording.js";
import { indented, type Paint } from "../report/text.js";
import { sweep, type SweepReport } from "../commands/sweep/sweep.js";
import { addFlags } from "./flags.js";
import { printAnswer } from "./print-report.js";
import { EXIT, inTerminal } from "./terminal.js";

const EXAMPLES = `
Exit 0 of the command passes, 125 cannot tell, anything else fails. Each run starts in an empty folder.

Examples:
  optbisect sweep --range 1..1000 --env USE_NEW_CODE -- ./test.sh
  optbisect sweep --mode limit --range 0..5000 -- ./test.sh -opt-bisect-limit={}
  optbisect sweep --mode window --count-match 'vect_loop +(\\d+)' -- ./test.sh {min} {max}`;

export function defineSweep(program: Command, exit: (code: number) => void): void {
  const command = program
    .command("sweep")
    .description("Search the instances of a transformation that a counter switches")
    .usage("[options] -- <command>");
  addFlags(command, sweepSchema)
    .argument("<command...>", "the test; {} is the value")
    .passThroughOptions()
    .addHelpText("after", EXAMPLES)
    .action(async (words: string[], flags: Record<string, unknown>) => {
      const options = validate(sweepSchema, flags, flagOf);
      const report = await inTerminal((control) => sweep(words, options, control));
      printAnswer(report, options.json, (paint) => sweepText(report, paint));
      exit(EXIT[report.outcome]);
    });
}

function sweepText(
  { outcome, reason, range, failing = [], skipped = [], limit, window, notes, logs, stats }: SweepReport,
  paint: Paint,
): string {
  const values = (all: readonly number[]): string =>
    stretchesOf(all)
      .map(([from, to]) => (from === to ? from : `${from}..${to}`))
      .join(", ");
  const found = window
    ? `The smallest failing window is ${window[0]} to ${window[1]}.`
    : limit === undefined
      ? `${count(failing.length, "value fails", "values fail")}: ${values(failing)}`
      : `The lowest failing limit is ${limit}.`;
  const heading = { found, clean: `Nothing fails in ${range.join("..")}.`, inconclusive: `Inconclusive. ${reason}` }[
    outcome
  ];
  const log = outcome === "found" ? `, such as ${window?.join("-") ?? limit ?? failing[0]}.log` : "";
  const lines = [
    ...(skipped.length > 0 ? [`The command cannot tell for ${values(skipped)}.`] : []),
    ...notes,
    `${count(stats.testRuns, "run")} in ${duration(stats.seconds)}. The logs are in ${logs}${log}`,
  ];
  return `${[paint("bold", heading), ...lines.map((line) => indented(printable(line)))].join("\n")}\n`;
}

import type { Command } from "commander";
import { UnwrittenReport } from "../commands/report-files.js";
import { signoff } from "../commands/signoff/signoff.js";
import { type Verification, verify } from "../commands/signoff/verify.js";
import { searchOptionsIn, signoffSchema } from "../config/schema.js";
import { printable } from "../model/wording.js";
import { indented, type Paint } from "../report/text.js";
import { addConfigFlag, addFlags, readSignoffOptions } from "./flags.js";
import { printAnswer, printDryRun, printReport } from "./print-report.js";
import { EXIT, inTerminal } from "./terminal.js";

const EXAMPLES = `
Examples:
  optbisect signoff --good -O2 --bad -O3 --write-pins pins.json build
  optbisect signoff --good -O2 --bad -O3 --pins pins.json --report record.json build
  optbisect signoff --verify record.json

Exit codes: 0 safe to release, 1 not safe, 2 wrong usage or input, 3 inconclusive, 130 interrupted.`;

export function defineSignoff(program: Command, exit: (code: number) => void): void {
  const command = program
    .command("signoff")
    .description("Say whether the bad side may be released, and which files to hold back");
  addConfigFlag(addFlags(command, signoffSchema))
    .argument("[build]", "a compile_commands.json or a build folder")
    .addHelpText("after", EXAMPLES)
    .action(async (input: string | undefined, flags: Record<string, unknown>) => {
      const options = readSignoffOptions(flags, input);
      const { verify: file, workDir, json } = options;
      if (file !== undefined) {
        const result = await inTerminal((control) => verify(file, { input, workDir }, control));
        printAnswer(result, json, (paint) => verificationText(result, paint));
        return exit(result.matches && result.verdict === "safe" ? 0 : 1);
      }
      if (options.dryRun) return printDryRun(searchOptionsIn(options));
      const record = await inTerminal((control) => signoff(options, control)).catch((error: unknown) => {
        if (error instanceof UnwrittenReport) printReport(error.report, options);
        throw error;
      });
      printReport(record, options);
      exit(record.outcome === "inconclusive" ? EXIT.inconclusive : record.verdict === "safe" ? 0 : 1);
    });
}

function verificationText({ verdict, matches, differences, notes }: Verification, paint: Paint): string {
  const heading = `The record says ${verdict}, and the tree and toolchain ${matches ? "still match it" : "no longer match it"}.`;
  return `${[paint("bold", heading), ...[...differences, ...notes].map((line) => indented(printable(line)))].join("\n")}\n`;
}

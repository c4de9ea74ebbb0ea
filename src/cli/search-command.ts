import type { Command } from "commander";
import { optionsSchema } from "../config/schema.js";
import { dryRunText } from "../report/dry-run-text.js";
import { reportText } from "../report/text.js";
import { bisect } from "../workflows/bisect.js";
import { dryRun } from "../workflows/dry-run.js";
import { addConfigFlag, addFlags, readOptions } from "./flags.js";
import { painter } from "./paint.js";
import { EXIT, inTerminal, printJson } from "./terminal.js";

const EXAMPLES = `
Examples:
  optbisect --good -O2 --bad -O3 compile_commands.json
  optbisect --good -O2 --bad "-O2 -ffast-math" --test "{} input.dat" --tolerance 1e-9 compile_commands.json
  optbisect --good-compiler gcc-12 --bad-compiler gcc-14 --test "./check.sh {}" compile_commands.json

Exit codes: 0 culprits found, 1 the bad build passes, 2 wrong usage or input, 3 inconclusive, 130 interrupted.`;

export function defineSearch(program: Command, exit: (code: number) => void): void {
  addConfigFlag(addFlags(program, optionsSchema))
    .argument("[build]", "a compile_commands.json or a build folder")
    .addHelpText("after", EXAMPLES)
    .action(async (input: string | undefined, flags: Record<string, unknown>) => {
      const options = readOptions(flags, input);
      const paint = painter(process.stdout);
      if (options.dryRun) {
        const plan = await inTerminal((control) => dryRun(options, control));
        return options.json ? printJson(plan) : void process.stdout.write(dryRunText(plan, paint));
      }
      const report = await inTerminal((control) => bisect(options, control));
      if (options.json) printJson(report);
      (options.json ? process.stderr : process.stdout).write(
        reportText(report, options.json ? painter(process.stderr) : paint),
      );
      exit(EXIT[report.outcome]);
    });
}

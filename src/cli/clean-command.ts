import type { Command } from "commander";
import { optionsSchema } from "../config/schema.js";
import { count, printable } from "../model/wording.js";
import { clean } from "../commands/clean.js";
import { addConfigFlag, addFlags, readOptions } from "./flags.js";

export function defineClean(program: Command): void {
  const command = program
    .command("clean")
    .description("Undo a killed --in-place search, and remove cached objects and logs")
    .argument("[build]", "a build folder to restore (default: this one, and all that the work folder knows)");
  addConfigFlag(addFlags(command, optionsSchema.pick({ workDir: true }))).action(
    (build: string | undefined, flags: Record<string, unknown>) => {
      const { restored, workFolder, emptied } = clean(readOptions(optionsSchema, flags, undefined).workDir, build);
      const lines = [
        ...restored.map(({ folder, files }) => `Put back ${count(files, "file")} in ${folder}`),
        emptied ? `Removed the objects and logs in ${workFolder}` : `Kept ${workFolder}, which a search is using`,
      ];
      process.stdout.write(`${printable(lines.join("\n"))}\n`);
    },
  );
}

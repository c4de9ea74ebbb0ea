import { resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../../model/errors.js";
import { findProgram } from "../../system/find-program.js";
import { runTool } from "../../system/run-tool.js";
import { fileActions } from "../file-commands.js";
import { commandsOfLine, type RawCommand } from "../shell-line.js";
import { type BuildSystem, readerOf } from "./build-system.js";
import { cmakeSetting } from "./cmake-cache.js";

const edgesSchema = z.array(z.object({ command: z.string(), output: z.string().optional() }));

/** CMake, Meson, GN and any other build that Ninja runs. Its commands are the truth; a database can be stale or lack steps. */
export const ninja: BuildSystem = {
  marker: "build.ninja",
  async read(folder, _database, toolchains) {
    const names = [cmakeSetting(folder, "CMAKE_MAKE_PROGRAM"), "ninja", "ninja-build"];
    const program = names.map((name) => name && findProgram(name, folder)).find(Boolean);
    if (!program)
      throw new InputError(`ninja was not found, and ${folder} is a Ninja build`, "Install it, or put it on the PATH.");
    const { ok, stdout, stderr } = await runTool([program, "-t", "compdb", "-x"], { cwd: folder });
    if (!ok)
      throw new InputError(
        `ninja cannot read the build in ${folder}`,
        "Ninja 1.10 or later is needed. Check that the build itself works.",
        stderr,
      );
    const commands = edgesSchema
      .parse(JSON.parse(stdout))
      .flatMap(({ command, output }) =>
        commandsOfLine(command, folder).map((each) => ({ ...each, output: output && resolve(folder, output) })),
      );
    return readerOf(
      commands.toSorted((a, b) => stage(a) - stage(b)),
      toolchains,
    );
  },
};

/** Ninja lists steps in no order. Preprocessing must be read before its compile, and a copy after its original. */
function stage(command: RawCommand): number {
  if (fileActions(command).some(({ kind }) => kind === "copy")) return 2;
  return command.words.includes("-E") && command.words[1] !== "-E" ? 0 : 1;
}

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shlex";
import { InputError } from "../../model/errors.js";
import { isFile } from "../../store/file-hashes.js";
import { BuildReader } from "../build-reader.js";
import { readDatabase } from "../database.js";
import { commandsOfLine } from "../shell-line.js";
import { type BuildSystem, readCommands } from "./build-system.js";

const TARGET_LIST = "CMakeFiles/TargetDirectories.txt";

const linesOf = (file: string): string[] => (isFile(file) ? readFileSync(file, "utf8").split("\n") : []);

/** CMake with Makefiles. Each target keeps its link in `link.txt`. */
export const cmakeMake: BuildSystem = {
  marker: "CMakeFiles/Makefile.cmake",
  async read(folder, database, toolchains) {
    if (database === undefined) {
      throw new InputError(
        `${folder} is a CMake build without a compile_commands.json`,
        `This makes one: cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON ${quote(folder)}`,
      );
    }
    const reader = new BuildReader(toolchains);
    for (const entry of readDatabase(database)) await reader.addEntry(entry);
    const targets = linesOf(join(folder, TARGET_LIST)).filter(Boolean);
    const links = targets.flatMap((target) =>
      linesOf(join(target, "link.txt")).flatMap((line) => commandsOfLine(line, dirname(dirname(target)))),
    );
    const copies = targets
      .flatMap((target) => linesOf(join(target, "build.make")))
      .filter((line) => /^\t.*(-E copy|\bcp )/.test(line))
      .flatMap((line) => commandsOfLine(line.replace("$(CMAKE_COMMAND)", "cmake"), folder));
    return readCommands([...links, ...copies], reader);
  },
};

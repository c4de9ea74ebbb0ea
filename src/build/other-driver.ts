import { resolve } from "node:path";
import type { Option } from "../model/unit.js";
import { isFile } from "../store/file-hashes.js";
import { spelling } from "../toolchain/dialect.js";
import type { Toolchains } from "../toolchain/toolchains.js";
import type { PlannedCompile } from "./plan.js";

/** A command for another compiler than its own: without the options that it refuses, and without the first one's precompiled header. */
export async function forOtherDriver(
  own: PlannedCompile,
  driver: readonly string[],
  toolchains: Toolchains,
  keepSource: (name: string, contents: Buffer) => string,
): Promise<PlannedCompile> {
  const command = { ...own, driver, toolchain: await toolchains.of({ ...own, driver }) };
  const switches = own.options.filter((option) => /^-[fmW]/.test(spelling(option)));
  const answer = await toolchains.ask(command, [...switches.flat(), "-###", "-E", "-x", "c", "/dev/null"]);
  const refused = [...answer.matchAll(/error: (?:unknown|unrecognized|unsupported) [\w -]*'(.+?)'/g)].map(
    ([, word]) => word,
  );
  const options = own.options.flatMap((option, at): Option[] => {
    const [name, value = ""] = option;
    if (option.some((word) => refused.includes(word))) return [];
    const isValue = (of: string): boolean => name === "-Xclang" && own.options[at - 1]?.[1] === of;
    if (name === "-include-pch" || (name === "-Xclang" && (value.startsWith("-include") || isValue("-include-pch"))))
      return [];
    if (name !== "-include" && !isValue("-include"))
      return name === "-Xclang" && command.toolchain.family !== own.toolchain.family ? [] : [option];
    // A driver takes the precompiled file that lies beside the header, whoever made it.
    const header = resolve(own.directory, value);
    const isPrecompiled = [".gch", ".pch"].some((ending) => isFile(header + ending));
    return [["-include", isPrecompiled ? keepSource("header.h", Buffer.from(`#include "${header}"\n`)) : value]];
  });
  return { ...command, options };
}

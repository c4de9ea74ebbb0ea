import { isInput, optionsOf } from "../../model/link-step.js";
import { fillTemplate } from "../../system/shell.js";
import { withAbsolutePaths } from "../../toolchain/absolute-paths.js";
import type { PlannedLink } from "../plan.js";
import { fitCommandLine } from "../response-file.js";

/** The command that makes `output`. `pathsOf` gives the files that stand for an input; a long line needs `folder`. */
export function linkLine(
  link: PlannedLink,
  pathsOf: (input: string) => readonly string[],
  output: string,
  folder?: string,
): readonly string[] {
  const fit = (words: readonly string[], kept: number): readonly string[] =>
    folder ? fitCommandLine(words, kept, folder) : words;
  if (link.template !== undefined) {
    const objects = fit(
      link.arguments.filter(isInput).flatMap(({ input }) => pathsOf(input)),
      0,
    );
    return ["sh", "-c", fillTemplate(link.template, { objects, flags: optionsOf(link).flat(), out: [output] })];
  }
  const args = link.arguments.flatMap((argument) => {
    if (isInput(argument)) return pathsOf(argument.input).map((path) => (argument.prefix ?? "") + path);
    return link.toolchain.unpredictable ? withAbsolutePaths([argument], link.directory).flat() : argument;
  });
  // Appending keeps the order, and members of one name.
  if (link.isAr) return fit([...link.driver, "qc", output, ...args], link.driver.length + 2);
  return fit([...link.driver, ...args, ...link.toolchain.family.dialect.output(output)], link.driver.length);
}

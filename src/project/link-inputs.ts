import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { LinkArgument } from "../model/link-step.js";
import type { Option } from "../model/unit.js";
import type { Dialect } from "../toolchain/dialect.js";
import { languageOf } from "../toolchain/languages.js";

/** The word after one of these may look like a library that the build makes, but is no input. */
const NAMES_NO_INPUT = /^--?(soname|h|rpath|rpath-link|R|exclude-libs|filter|auxiliary|[fFT]|version-script|script)$/;

/**
 * Marks the arguments of a link that stand for something the build makes, however they reach the linker: as a path,
 * through `-l`, or inside `-Wl,`. `made` gives the build's own name for an absolute path.
 */
export function markInputs(
  options: readonly Option[],
  directory: string,
  dialect: Dialect,
  made: (path: string) => string | undefined,
): LinkArgument[] {
  const all = options.flatMap((option) => dialect.linkerWords(option));
  const folders = all.flatMap((word, at) => (word === "-L" ? all[at + 1] : /^-L(.+)$/s.exec(word)?.[1]) ?? []);
  const alwaysStatic = options.some(([name = ""]) => /^--?static(-pie)?$/.test(name));
  let onlyStatic = false;
  let previous = "";

  const inputOf = (word: string): string | undefined => {
    const isValue = NAMES_NO_INPUT.test(previous);
    previous = word;
    if (/^--?(Bstatic|dn|Bdynamic|dy)$/.test(word)) onlyStatic = /static|dn/.test(word);
    if (isValue) return undefined;
    if (!word.startsWith("-")) return made(resolve(directory, word));
    const name = /^-l(.+)$/s.exec(word)?.[1];
    if (name === undefined) return undefined;
    const files = name.startsWith(":")
      ? [name.slice(1)]
      : [...(alwaysStatic || onlyStatic ? [] : [`lib${name}.so`]), `lib${name}.a`];
    const found = folders
      .flatMap((folder) => files.map((file) => resolve(directory, folder, file)))
      .find((path) => made(path) ?? existsSync(path));
    return found && made(found);
  };

  return options.flatMap((option): LinkArgument[] => {
    const words = dialect.linkerWords(option);
    const inputs = words.map(inputOf);
    if (inputs.every((input) => input === undefined)) return [option];
    // A D driver puts plain paths before its linker options, so one that came as an option must stay one.
    const [prefix] = option[0]?.startsWith("-") ? dialect.toLinker("/").map((word) => word.slice(0, -1)) : [];
    // The driver would compile a plain word that is named like a source, and would not keep -L in its place.
    const other = (word: string): Option =>
      languageOf(word) || word === "-L" || word === "-l" ? dialect.pastDriver(word) : dialect.toLinker(word);
    return words.map((word, at) => (inputs[at] === undefined ? other(word) : { input: inputs[at], prefix }));
  });
}

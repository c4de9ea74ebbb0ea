import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Option } from "../model/unit.js";

/** Options whose value is a path even if it does not look like one. */
const PATH_OPTION =
  /^(-[IJ]=?|-[LBFT]|-i(?:system|quote|dirafter|nclude|macros|sysroot)|--sysroot=?|-fintrinsic-modules-path=?)(.*)$/s;
const TEXT_OPTION = /^-[DU]|^-f\w+-prefix-map/;

/** The path that an option names, and the option with another path in its place. */
function pathIn(option: Option): { path: string; replaced: (path: string) => Option } | undefined {
  const [first = "", second] = option;
  if (TEXT_OPTION.test(first)) return undefined;
  if (!first.startsWith("-")) return { path: first, replaced: (path) => [path] };
  const word = second ?? first;
  const known = PATH_OPTION.exec(first);
  const [, lead = "", path] =
    known && second !== undefined ? [word, "", word] : (known ?? /^(.*[=,]|)([^-].*)$/s.exec(word) ?? []);
  // Or `-std=legacy` would name a folder called legacy.
  if (!path || !(known || /[./]/.test(path))) return undefined;
  return { path, replaced: (other) => [...option.slice(0, -1), lead + other] };
}

/** Makes a command that was written for `directory` work from any folder. */
export function withAbsolutePaths(options: readonly Option[], directory: string): Option[] {
  return options.map((option) => {
    const named = pathIn(option);
    if (!named || isAbsolute(named.path) || !existsSync(resolve(directory, named.path))) return option;
    return named.replaced(resolve(directory, named.path));
  });
}

/** Plugins, profiles, specs and other paths that options name, apart from search folders. */
export function pathsNamedBy(options: readonly Option[], directory: string): string[] {
  return options
    .filter(([first = ""]) => !first.startsWith("-I"))
    .flatMap((option) => pathIn(option)?.path ?? [])
    .map((path) => resolve(directory, path));
}

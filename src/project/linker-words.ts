// The linker reads all that `-Wl,` and `-Xlinker` hand it as one list, in which an option's value may come with the next
// `-Wl,`. It also reads response files of its own.

import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Option } from "../model/unit.js";
import { isFile } from "../store/file-hashes.js";
import { type Dialect, spelling } from "../toolchain/dialect.js";
import { expandResponseFiles } from "./invocation.js";

/** These name a file for the linker to write, which is no input even if the build has one of that name. */
const WRITES = /^--?(Map|dependency-file|out-implib|thinlto-cache-dir|why-extract)(=|$)/;
const PRINTS = /^--?print-map$/;

/** With the linker's response files expanded, and without its side files. Every other option stays as it is spelt. */
export function withPlainLinkerWords(options: readonly Option[], directory: string, dialect: Dialect): Option[] {
  let isValue = false;
  const keeps = (word: string): boolean => {
    const [wasValue, match] = [isValue, WRITES.exec(word)];
    isValue = !wasValue && match?.[2] === "";
    return !wasValue && !match && !PRINTS.test(word);
  };
  // A search path such as @loader_path names no file.
  const expanded = (word: string): readonly string[] =>
    word.startsWith("@") && isFile(resolve(directory, word.slice(1))) ? expandResponseFiles([word], directory) : [word];

  return options.flatMap((option) => {
    // The driver puts a plain word in the same list.
    if (!dialect.passesOn(option)) return isValue && /^[^-]/.test(spelling(option)) && !keeps("") ? [] : [option];
    const words = dialect.linkerWords(option);
    const kept = words.flatMap(expanded).filter(keeps);
    return isDeepStrictEqual(kept, words) ? [option] : kept.map((word) => dialect.pastDriver(word));
  });
}

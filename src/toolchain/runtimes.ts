import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Option } from "../model/unit.js";
import { isFile } from "../store/file-hashes.js";
import type { Toolchain } from "./toolchains.js";

/** Every driver adds these itself, in its own way. */
const BASIC_LIBRARY = /^-l(c|m|gcc.*)$/;
const OF_THE_C_LIBRARY = /^-l(pthread|dl|rt|util)$/;

/**
 * Makes `linker` add the run-time libraries of another compiler. They are named by their files, since that compiler's
 * folders may also hold a C library of its own.
 */
export function runtimeOptions({ libraries }: Toolchain, linker: Toolchain): Option[] {
  const { dialect } = linker.family;
  const folders = libraries.filter((word) => word.startsWith("-L")).map((word) => word.slice(2));
  const missing = libraries.filter(
    (word) => word.startsWith("-l") && !BASIC_LIBRARY.test(word) && !linker.libraries.includes(word),
  );
  return missing.flatMap((word) => {
    const path = (OF_THE_C_LIBRARY.test(word) ? [] : folders)
      .flatMap((folder) => ["so", "a"].map((ending) => join(folder, `lib${word.slice(2)}.${ending}`)))
      .find(isFile);
    if (!path) return [dialect.toLinker(word)];
    const folder = dirname(realpathSync(path));
    const isFoundByLoader = path.endsWith(".a") || /^\/(usr\/)?lib/.test(folder);
    return [dialect.toLinker(path), ...(isFoundByLoader ? [] : [dialect.pastDriver(`-rpath=${folder}`)])];
  });
}

// Real programs without a known mistake, each with a test.

import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { debianSource, emptyFolder } from "./packages.js";

export const UNMIXED = "problems.f";

export interface Program {
  name: string;
  compilers: readonly string[];
  /** Writes what is needed into `folder`, and gives the sources, their flags and the test. */
  layOut(folder: string): { sources: string[]; flags: string[]; test: string };
}

export const PROGRAMS: readonly Program[] = [
  {
    name: "Lua",
    compilers: ["gcc", "clang", "aarch64-linux-gnu-gcc", "clang --target=aarch64-linux-gnu"],
    layOut: (folder) => {
      const source = join(debianSource("lua5.4"), "src");
      // Debian's patches want this header from its own build.
      writeFileSync(join(folder, "lua5.4-deb-multiarch.h"), '#define DEB_HOST_MULTIARCH "any"\n');
      const sources = readdirSync(source).filter((name) => name.endsWith(".c") && name !== "luac.c");
      const test = `{} ${quote(join(import.meta.dirname, "workout.lua"))}`;
      return { sources: sources.map((name) => join(source, name)), flags: ["-I."], test };
    },
  },
  {
    name: "MINPACK",
    compilers: ["gfortran", "flang-new-19", "aarch64-linux-gnu-gfortran"],
    // Each of its files holds one routine, so they are joined, as old packages are.
    layOut: (folder) => {
      const source = debianSource("minpack");
      const library = readdirSync(source).filter((name) => name.endsWith(".f"));
      writeFileSync(
        join(folder, "all.f"),
        library.map((name) => readFileSync(join(source, name), "latin1")).join(""),
        "latin1",
      );
      // The test problems call mathematical functions, which -O3 replaces with ones that round differently.
      copyFileSync(join(source, "ex/file17"), join(folder, UNMIXED));
      return {
        sources: [join(folder, "all.f"), join(folder, UNMIXED)],
        // On AArch64, -O3 would fuse products with sums, and so round differently too.
        flags: ["-ffp-contract=off"],
        test: `{} < ${quote(join(source, "ex/file22"))}`,
      };
    },
  },
];

/** Makes a folder with the program's database the current one, and gives it with the test. */
export function enter(program: Program, compiler: string, name: string): { folder: string; test: string } {
  const folder = emptyFolder(`${name}-${compiler.replace(/\W+/g, "-")}`);
  const { sources, flags, test } = program.layOut(folder);
  const entries = sources.map((file) => ({
    directory: folder,
    file,
    arguments: [...compiler.split(" "), ...flags, "-c", file],
  }));
  writeFileSync(join(folder, "compile_commands.json"), JSON.stringify(entries));
  process.chdir(folder);
  return { folder, test: compiler.includes("aarch64") ? `qemu-aarch64 -L /usr/aarch64-linux-gnu ${test}` : test };
}

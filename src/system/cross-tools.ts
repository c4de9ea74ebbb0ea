// The tools for a file that is made for another processor than this machine's.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { machine } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { Architecture } from "../elf/arch/architecture.js";
import { architectureOf } from "../elf/arch/index.js";
import { ifElf } from "../elf/file.js";

/** Nothing if the file is for this machine, or of no known processor. */
export function foreignArchitecture(path: string): Architecture | undefined {
  const own = ifElf(readFileSync(path), architectureOf);
  return own?.triple === machine() ? undefined : own;
}

/** Such as `aarch64-linux-gnu-nm`. `near` is a program beside which it may lie. */
export function crossTool({ triple }: Architecture, name: string, near?: string): string | undefined {
  const folders = [...(near ? [dirname(near)] : []), ...(process.env.PATH ?? "").split(delimiter)].filter((folder) =>
    statSync(folder, { throwIfNoEntry: false })?.isDirectory(),
  );
  const isIt = (file: string): boolean =>
    file.startsWith(`${triple}-`) &&
    file.includes("-linux") &&
    file.endsWith(`-${name}`) &&
    !file.endsWith(`-gcc-${name}`);
  return folders.flatMap((folder) =>
    readdirSync(folder)
      .filter(isIt)
      .map((file) => join(folder, file)),
  )[0];
}

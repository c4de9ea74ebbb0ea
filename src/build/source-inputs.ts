// Finds what a compile reads by scanning its source, for compilers that cannot list it.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command, Unit } from "../model/unit.js";
import { includedNames } from "../source/includes.js";
import { isFile } from "../store/file-hashes.js";
import { moduleFolderOf, searchFolders } from "../toolchain/options.js";

/** Where a compile looks for included files and Fortran modules. */
export function foldersSearched(unit: Unit, { options, directory }: Command): string[] {
  const moduleFolders = unit.language === "fortran" ? options.flatMap((option) => moduleFolderOf(option) ?? []) : [];
  return [dirname(unit.source), ...searchFolders(options), ...moduleFolders, "."].map((folder) =>
    resolve(directory, folder),
  );
}

/** Every file that the source may include, in any branch. Nothing if that cannot be known. */
export function scannedInputs(unit: Unit, command: Command): string[] | undefined {
  if (unit.language === "d" || unit.language === "other") return undefined;
  const folders = foldersSearched(unit, command);
  const forced = command.options
    .filter(([name]) => name === "-include")
    .map(([, file = ""]) => resolve(command.directory, file));
  const found = new Set([unit.source, ...forced.filter(isFile)]);
  for (const file of found) {
    const names = includedNames(readFileSync(file, "utf8"));
    if (!names) return undefined;
    for (const name of names) {
      for (const folder of [dirname(file), ...folders])
        if (isFile(resolve(folder, name))) found.add(resolve(folder, name));
    }
  }
  return [...found];
}

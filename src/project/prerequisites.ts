// The explicit rules of a makefile, or of the database that `make -p` prints.
import { resolve } from "node:path";
import { groupBy, unique } from "../model/collections.js";
import { isFile } from "../store/file-hashes.js";

export type Prerequisite = Record<"target" | "file", string>;

export function prerequisitesIn(text: string, folder: string): Prerequisite[] {
  const pathsIn = (words = ""): string[] =>
    (words.match(/(?:\\ |\S)+/g) ?? []).map((word) => resolve(folder, word.replaceAll("\\ ", " ")));
  return [...text.matchAll(/^([^\s#%][^:=%\n]*)::? ([^=|\n]*)(?:\|.*)?$/gm)].flatMap(([, targets, files]) =>
    pathsIn(targets).flatMap((target) => pathsIn(files).map((file) => ({ target, file }))),
  );
}

/** All that these are made of, in one step or several. */
export function originsIn(rules: readonly Prerequisite[], files: readonly string[]): string[] {
  const byTarget = groupBy(rules, ({ target }) => target);
  const next = (target: string): string[] => (byTarget.get(target) ?? []).map(({ file }) => file);
  const found = new Set(files.flatMap(next));
  for (const file of found) for (const origin of next(file)) found.add(origin);
  return unique([...found].filter(isFile));
}

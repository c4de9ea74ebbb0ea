import { constants, copyFileSync, linkSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Env } from "../model/unit.js";

/** The files of a mix, each under the path that it has, or would have, in the user's tree. */
export interface Layout {
  /** Files that replace one of the user's. */
  replacing: ReadonlyMap<string, string>;
  /** The program that `{}` stands for. */
  program?: { path: string; built: string };
}

/** A mix made ready for one run. */
export interface Placed {
  /** Goes before the test's command. */
  prefix: readonly string[];
  env: Env;
  program?: string;
  /** This run's own folder. Its name must not count as a difference in the output. */
  folder: string;
  /** Where to read the file, if the run has written it. */
  written(path: string): string | undefined;
  leave(): void;
}

/** A way to bring the mixed files and the test together. */
export interface Placement {
  kind: "view" | "copies";
  /** `watched` are the files that `written` will be asked about. */
  enter(layout: Layout, watched: readonly string[]): Promise<Placed>;
}

/** A hard link where that is possible. */
export function placeFile(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
  }
}

/** For files outside a private view: a run has written one if it has changed since now. */
export function watchFiles(paths: readonly string[]): Placed["written"] {
  const stamp = (path: string): bigint | undefined => statSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
  const before = new Map(paths.map((path) => [path, stamp(path)]));
  return (path) => (stamp(path) !== undefined && stamp(path) !== before.get(path) ? path : undefined);
}

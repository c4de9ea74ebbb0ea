// What a test writes is thrown away after each run. A harness may put all that the user needs to see into such a file.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { isInside, shownPath } from "../model/paths.js";
import type { Run } from "../model/run.js";
import { statusOf } from "../store/file-hashes.js";

const MOST_FILES = 200;
const MOST_BYTES = 64 * 2 ** 20;

/** Copies the smallest of the `written` files into `folder`, up to a limit. Those in `own` are not the test's. */
export function keepFiles(
  written: ReadonlyMap<string, string>,
  folder: string,
  cwd: string,
  own: string,
): Run["files"] {
  let bytes = 0;
  const names = [...written]
    .filter(([path]) => !isInside(path, own))
    .map(([path, copy]) => ({ name: shownPath(path, cwd), copy, size: statusOf(copy)?.size ?? 0 }))
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => size > 0 && (bytes += size) <= MOST_BYTES)
    .slice(0, MOST_FILES)
    .flatMap(({ name, copy }) => {
      try {
        cpSync(copy, join(folder, name));
        return name;
      } catch {
        // A file that the test has made unreadable must not cost the run its verdict.
        return [];
      }
    });
  return names.length > 0 ? { folder, names: names.sort() } : undefined;
}

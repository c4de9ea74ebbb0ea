// Which of the files that a test used go into a record, and how they are hashed.
import { createHash } from "node:crypto";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { unique } from "../../model/collections.js";
import { digest } from "../../model/digest.js";
import { isInside, isInsideAny } from "../../model/paths.js";
import { makefileIn } from "../../project/build-layout.js";
import { OF_THE_SYSTEM } from "../../project/tree.js";
import { isFile, statusOf } from "../../store/file-hashes.js";
import type { FilesUsed } from "../../trial/instruments/files-used.js";

const MOST_TEXT_BYTES = 2 ** 24;

/** The system's files, and what a tool keeps for itself. Those change without a change in the build. */
export const isOfTools = (path: string): boolean =>
  OF_THE_SYSTEM.test(path) ||
  /^\/var\/(cache|lib|run)\/|\/(\.git|\.deps|__pycache__|CMakeFiles|meson-(private|logs|info)|Testing\/Temporary)(\/|$)|\/\.ninja_\w+$/.test(
    path,
  );

interface Surroundings {
  /** The record has these elsewhere. */
  skipped: ReadonlySet<string>;
  /** What the sign-off itself writes. */
  outputs: readonly string[];
  /** What the build writes. */
  made: ReadonlySet<string>;
  cwd: string;
  work: string;
  tree: readonly string[];
}

/** The tests' inputs, references and scripts, the folders in which they look for more, and what they looked for in vain. */
export function filesOfTests(
  { inputs, listed, written, missing }: FilesUsed,
  { skipped, outputs, made, cwd, work, tree }: Surroundings,
): { present: string[]; absent: string[] } {
  const isUsers = (path: string): boolean =>
    !isOfTools(path) && !isInside(path, work) && !skipped.has(path) && !outputs.includes(path);
  const files = inputs.filter((path) => isUsers(path) && isFile(path));
  const changing = [...written, ...outputs, ...made];
  const busy = new Set([cwd, ...changing.map(dirname)]);
  const patternOf = (path: string): string => join(dirname(path), `*${extname(path)}`);
  const [wasListed, unsteady] = [new Set(listed), new Set(changing.map(patternOf))];
  // Where files come and go, only those count that are named like an input. make lists its folder for ends of its own.
  const listings = files.flatMap((path) => {
    const folder = dirname(path);
    if (!wasListed.has(folder)) return [];
    if (!busy.has(folder)) return folder;
    return folder === cwd || makefileIn(folder) || !extname(path) || unsteady.has(patternOf(path))
      ? []
      : patternOf(path);
  });
  return {
    present: [...files, ...unique(listings)],
    absent: missing.filter((path) => isUsers(path) && !isFile(path) && isInsideAny(path, tree)),
  };
}

/** The folder that a recorded `folder/*.ref` stands in. Any other path stands for itself. */
export const placeOf = (path: string): string =>
  basename(path).startsWith("*.") && !isFile(path) ? dirname(path) : path;

/** The SHA-256 of a file of any size. */
export async function hashLarge(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

/** The same in every checkout, although a build tool writes its path into many files. For a folder, that of its names. */
export async function hashAnywhere(path: string, cwd: string): Promise<string> {
  const place = placeOf(path);
  const status = statusOf(place);
  if (status?.isDirectory())
    return digest(
      readdirSync(place)
        .filter((name) => name !== "__pycache__" && (place === path || extname(name) === extname(path)))
        .sort(),
    );
  if ((status?.size ?? 0) > MOST_TEXT_BYTES) return hashLarge(path);
  return digest(readFileSync(path, "latin1").replaceAll(Buffer.from(cwd).toString("latin1"), "."));
}

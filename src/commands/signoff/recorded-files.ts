// Which of the files that a test used go into a record, and how they are hashed.
import { createHash } from "node:crypto";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { digest } from "../../model/digest.js";
import { isInside } from "../../model/paths.js";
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
}

/** The tests' inputs, references and scripts, and the folders in which they look for more. */
export function filesOfTests(
  { inputs, listed, written }: FilesUsed,
  { skipped, outputs, made, cwd, work }: Surroundings,
): string[] {
  const isUsers = (path: string): boolean => !isOfTools(path) && !isInside(path, work);
  const files = inputs.filter((path) => isUsers(path) && !skipped.has(path) && !outputs.includes(path) && isFile(path));
  const busy = new Set([cwd, ...[...written, ...outputs, ...made].map(dirname)]);
  const used = new Set(files.map(dirname));
  return [...files, ...listed.filter((folder) => used.has(folder) && !busy.has(folder))];
}

/** The SHA-256 of a file of any size. */
export async function hashLarge(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

/** The same in every checkout, although a build tool writes its path into many files. For a folder, that of its names. */
export async function hashAnywhere(path: string, cwd: string): Promise<string> {
  const status = statusOf(path);
  if (status?.isDirectory())
    return digest(
      readdirSync(path)
        .filter((name) => name !== "__pycache__")
        .sort(),
    );
  if ((status?.size ?? 0) > MOST_TEXT_BYTES) return hashLarge(path);
  return digest(readFileSync(path, "latin1").replaceAll(Buffer.from(cwd).toString("latin1"), "."));
}

// A mount namespace for one run, in which other folders stand in the places of the user's.

import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { quote } from "shlex";
import { isInside } from "../../model/paths.js";
import { entriesOf } from "../../store/file-hashes.js";
import type { Scratch } from "../../store/scratch.js";
import { type Layout, placeFile } from "./sandbox.js";

const ENTERED = "entered";

export interface Namespace {
  /** The user's folders. One that is mounted inside another comes after it. */
  roots: readonly string[];
  cwd: string;
  scratch: Scratch;
  /** Root needs none, and inside one would lose the right to other owners' files. */
  userNamespace: boolean;
}

/** Goes before a command. `mounts` are shell commands, which run in `folder`. */
export function namespacePrefix(
  { cwd, userNamespace }: Namespace,
  folder: string,
  mounts: readonly string[],
): string[] {
  const asUser = userNamespace && process.getuid?.() !== 0;
  const script = [
    `cd ${quote(folder)}`,
    ...mounts,
    `:>${ENTERED}`,
    // A process that was in the folder before the mount would still write to the real one.
    `cd ${quote(cwd)}`,
    `exec ${asUser ? `unshare --map-user=${process.getuid?.()} --map-group=${process.getgid?.()} ` : ""}"$@"`,
  ];
  return ["unshare", ...(userNamespace ? ["--map-root-user"] : []), "--mount", "sh", "-c", script.join(" && "), "sh"];
}

export const wasEntered = (folder: string): boolean => existsSync(join(folder, ENTERED));

/** The path's place in the layer of this name. Each root has one, with its number. */
export function inLayer({ roots }: Namespace, folder: string, layer: string, path: string): string | undefined {
  const at = roots.findLastIndex((root) => isInside(path, root));
  return at < 0 ? undefined : join(folder, `${layer}${at}`, relative(roots[at] ?? "", path));
}

/** The files of that layer, by their paths in the user's tree. */
export function filesInLayer({ roots }: Namespace, folder: string, layer: string): Map<string, string> {
  const files = new Map<string, string>();
  const add = (root: string, from: string): void => {
    for (const entry of entriesOf(from)) {
      if (entry.isDirectory()) add(join(root, entry.name), join(from, entry.name));
      else if (entry.isFile()) files.set(join(root, entry.name), join(from, entry.name));
    }
  };
  roots.forEach((root, at) => add(root, join(folder, `${layer}${at}`)));
  return files;
}

/** The path by which the test starts the mixed program. One that has no place in the tree gets one in `folder`. */
export function placeProgram(
  { roots }: Namespace,
  folder: string,
  { program, replacing, lying }: Layout,
): string | undefined {
  if (!program || lying || (replacing.has(program.path) && roots.some((root) => isInside(program.path, root))))
    return program?.path;
  const path = join(folder, "bin", basename(program.path));
  placeFile(program.built, path);
  return path;
}

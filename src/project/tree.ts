// The user's tree: every folder that no compile, link or test may write to.
import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { unique } from "../model/collections.js";
import { commonFolder, isInside, isInsideAny, outermost } from "../model/paths.js";
import { entriesOf, statusOf } from "../store/file-hashes.js";
import { layoutOfBuild, makefileIn } from "./build-layout.js";
import type { Project } from "./project.js";

/** A larger tree is looked through only this far, the shallow folders first. */
const MOST_FOLDERS = 20_000;
export const OF_THE_SYSTEM = /^\/(usr|s?bin|lib\w*|etc|dev(?!\/shm\/)|proc|sys|run)(\/|$)/;

/** Other programs keep their files there too, or below it. */
const isShared = (folder: string): boolean =>
  [homedir(), tmpdir(), "/tmp", "/var/tmp"].some((shared) => isInside(shared, folder));

/** The current folder, the build, the sources, and what their symbolic links lead to. `skipped` is the work folder. */
export function foldersOfTree(project: Project, cwd: string, skipped: string): string[] {
  const given = outermost([
    cwd,
    ...foldersOfBuild(project),
    ...[layoutOfBuild(project).sources].filter(existsSync).map((folder) => realpathSync(folder)),
  ]);
  const others = unique(project.units.flatMap(({ source, directory }) => [dirname(source), directory]))
    .filter((folder) => existsSync(folder) && !OF_THE_SYSTEM.test(folder))
    .map((folder) => realpathSync(folder))
    .filter((folder) => !isInsideAny(folder, given));
  const common = commonFolder(others.map((folder) => join(folder, "file")));
  const sources = isShared(common) ? others.filter((folder) => !isShared(folder)) : [topOf(common) ?? common];
  return withLinkTargets(outermost([...given, ...sources]), skipped);
}

/** The folders whose files a mix replaces. */
export const foldersOfBuild = ({ root, links }: Project): string[] =>
  outermost([root, ...links.flatMap(({ locations }) => locations.map(dirname))]);

/** The top of the package that holds the folder. */
function topOf(folder: string): string | undefined {
  if (isShared(folder)) return undefined;
  const isTop = makefileIn(folder) ?? [".git", "configure"].some((name) => existsSync(join(folder, name)));
  return isTop ? folder : topOf(dirname(folder));
}

function withLinkTargets(given: readonly string[], skipped: string): string[] {
  const roots = [...given];
  const folders = new Set(roots.filter((root) => root !== "/"));
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && entry.name !== ".git" && path !== skipped && folders.size < MOST_FOLDERS)
        folders.add(path);
      const target = entry.isSymbolicLink() ? folderBehind(path) : undefined;
      if (!target || isShared(target) || OF_THE_SYSTEM.test(target) || isInsideAny(target, roots)) continue;
      roots.push(target);
      folders.add(target);
    }
  }
  return outermost(roots);
}

/** The folder that a write through the link would change. The link may lead to a file that does not exist yet. */
function folderBehind(link: string): string | undefined {
  const target = existsSync(link) ? realpathSync(link) : resolve(dirname(link), readlinkSync(link));
  const folder = statusOf(target)?.isDirectory() ? target : dirname(target);
  return existsSync(folder) ? realpathSync(folder) : undefined;
}

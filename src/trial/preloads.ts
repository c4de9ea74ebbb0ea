import { mkdirSync, renameSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { digest } from "../model/digest.js";
import { hashFile, isFile } from "../store/file-hashes.js";
import type { WorkFolder } from "../store/work-folder.js";
import { buildPreload, preloadSource } from "../system/preload.js";

/** The path of a library that instruments load, built once and kept with the objects. */
export async function keptPreload(source: string, { objects, scratch }: WorkFolder): Promise<string> {
  const key = digest(hashFile(preloadSource(source)), process.arch).slice(0, 32);
  const path = join(objects, key, `optbisect-${parse(source).name}.so`);
  if (isFile(path)) return path;
  const made = await buildPreload(source, scratch.folder());
  mkdirSync(dirname(path), { recursive: true });
  renameSync(made, path);
  return path;
}

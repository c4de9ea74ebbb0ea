import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unique } from "../../model/collections.js";
import { isFile } from "../../store/file-hashes.js";
import type { Configuration } from "../project.js";

const CMAKE_CACHE = "CMakeCache.txt";

export function cmakeSetting(folder: string, name: string): string | undefined {
  const cache = join(folder, CMAKE_CACHE);
  return isFile(cache) ? new RegExp(`^${name}:\\w+=(.+)$`, "m").exec(readFileSync(cache, "utf8"))?.[1] : undefined;
}

/**
 * Of a build with several configurations: the built one that the user's words name, or else the one that was built last.
 * Ninja's log names each file that it has made.
 */
export function configurationOf(folder: string, mentions: string): Configuration | undefined {
  const all = cmakeSetting(folder, "CMAKE_CONFIGURATION_TYPES")?.split(";");
  const log = join(folder, ".ninja_log");
  const objects = all && isFile(log) ? [...readFileSync(log, "utf8").matchAll(/\.dir\/([^/\t]+)\//g)] : [];
  const built = unique(objects.map(([, name = ""]) => name).reverse()).filter((name) => all?.includes(name));
  const named = built.find((name) => mentions.split(/\W+/).includes(name));
  const name = named ?? built[0] ?? all?.[0];
  return name === undefined ? undefined : { name, passedOver: named ? [] : built.slice(1) };
}

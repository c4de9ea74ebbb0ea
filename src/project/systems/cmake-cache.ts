import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isFile } from "../../store/file-hashes.js";

const CMAKE_CACHE = "CMakeCache.txt";

export function cmakeSetting(folder: string, name: string): string | undefined {
  const cache = join(folder, CMAKE_CACHE);
  return isFile(cache) ? new RegExp(`^${name}:\\w+=(.+)$`, "m").exec(readFileSync(cache, "utf8"))?.[1] : undefined;
}

/** Of a build with several configurations: the one that was built last. Ninja's log names each file that it has made. */
export function builtConfiguration(folder: string): string | undefined {
  const all = cmakeSetting(folder, "CMAKE_CONFIGURATION_TYPES")?.split(";");
  const log = join(folder, ".ninja_log");
  const objects = all && isFile(log) ? [...readFileSync(log, "utf8").matchAll(/\.dir\/([^/\t]+)\//g)] : [];
  return objects.map(([, name = ""]) => name).findLast((name) => all?.includes(name)) ?? all?.[0];
}

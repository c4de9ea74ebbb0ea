import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isFile } from "../../store/file-hashes.js";

const CMAKE_CACHE = "CMakeCache.txt";

export function cmakeSetting(folder: string, name: string): string | undefined {
  const cache = join(folder, CMAKE_CACHE);
  return isFile(cache) ? new RegExp(`^${name}:\\w+=(.+)$`, "m").exec(readFileSync(cache, "utf8"))?.[1] : undefined;
}

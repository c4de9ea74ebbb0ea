import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Where a shell in `directory` would find the program. Links are kept, since drivers act on their own name. */
export function findProgram(name: string, directory: string, path = process.env.PATH ?? ""): string | undefined {
  const folders = name.includes("/") ? ["."] : path.split(delimiter);
  return folders.map((folder) => resolve(directory, folder, name)).find(isExecutable);
}

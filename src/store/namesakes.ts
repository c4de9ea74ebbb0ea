import { readdirSync } from "node:fs";
import { join } from "node:path";
import { remember } from "../model/collections.js";
import { isFile } from "./file-hashes.js";

/** An include such as `<a/b/c.h>` has this many parts. */
const MOST_PARTS = 4;

/** Finds the files that a compile could have read in place of one that it did. A new one may hide a header. */
export class Namesakes {
  private readonly listed = new Set<string>();
  private readonly foldersByName = new Map<string, string[]>();

  of(inputs: readonly string[], searched: readonly string[]): string[] {
    for (const folder of searched) this.list(folder);
    const [read, folders, found] = [new Set(inputs), new Set(searched), new Set<string>()];
    for (const input of inputs) {
      const parts = input.split("/").slice(-MOST_PARTS);
      for (const [at, name] of parts.entries()) {
        for (const folder of this.foldersByName.get(name) ?? []) {
          const path = folders.has(folder) ? join(folder, ...parts.slice(at)) : input;
          if (!read.has(path) && isFile(path)) found.add(path);
        }
      }
    }
    return [...found].sort();
  }

  private list(folder: string): void {
    if (this.listed.has(folder)) return;
    this.listed.add(folder);
    try {
      for (const name of readdirSync(folder)) remember(this.foldersByName, name, (): string[] => []).push(folder);
    } catch {
      // A compiler passes over such a folder too.
    }
  }
}

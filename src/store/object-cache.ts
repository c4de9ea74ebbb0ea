// Keeps what a compile made, under a hash of its command and then a hash of the files that it turned out to read.
// An entry appears by one rename and never changes, so searches that share the cache need no lock.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { digest, digestBytes } from "../model/digest.js";
import { type FileHashes, hashFile, statusOf } from "./file-hashes.js";
import { Namesakes } from "./namesakes.js";
import { removeTree } from "./remove-tree.js";
import { OWNER } from "./scratch.js";

const MANIFEST = "optbisect-entry.json";

const manifestSchema = z.object({
  /** The files that the compile read, each with its hash. */
  inputs: z.array(z.tuple([z.string(), z.string()])),
  /** The files in its search folders that it did not read, but that are named like one that it did. */
  namesakes: z.array(z.string()),
  /** Each file's hash, by its name in the entry's folder. */
  outputs: z.record(z.string(), z.string()),
  fingerprint: z.string(),
  /** How long the compile took. */
  seconds: z.number(),
});

type Manifest = z.infer<typeof manifestSchema>;

export type Inputs = Manifest["inputs"];

/** Without its inputs: for thousands of objects, those would fill the memory. */
export interface CacheEntry extends Pick<Manifest, "outputs" | "fingerprint" | "seconds"> {
  folder: string;
}

export class ObjectCache {
  private readonly namesakes = new Namesakes();

  constructor(
    private readonly root: string,
    private readonly hashes: FileHashes,
  ) {}

  /** `searched` are the folders in which the compile looks for its includes. */
  find(key: string, searched: readonly string[]): CacheEntry | undefined {
    const parent = this.folderOf(key);
    for (const name of existsSync(parent) ? readdirSync(parent) : []) {
      const folder = join(parent, name);
      const manifest = readManifest(folder);
      if (manifest && !this.isCurrent(manifest, searched)) continue;
      if (manifest && Object.entries(manifest.outputs).every(([file, hash]) => hashFile(join(folder, file)) === hash)) {
        // The time of its last use decides what goes when the cache is too large.
        utimesSync(parent, new Date(), new Date());
        return { folder, outputs: manifest.outputs, fingerprint: manifest.fingerprint, seconds: manifest.seconds };
      }
      removeTree(folder);
    }
    return undefined;
  }

  /** Takes over `made.folder`. Returns the entry of another search if that was first. */
  add(key: string, made: CacheEntry, inputs: Inputs, searched: readonly string[]): CacheEntry {
    const namesakes = this.namesakesOf(inputs, searched);
    const manifest: Manifest = {
      inputs,
      namesakes,
      outputs: made.outputs,
      fingerprint: made.fingerprint,
      seconds: made.seconds,
    };
    writeFileSync(join(made.folder, MANIFEST), JSON.stringify(manifest));
    mkdirSync(this.folderOf(key), { recursive: true });
    const folder = join(this.folderOf(key), digest(inputs, namesakes).slice(0, 16));
    try {
      renameSync(made.folder, folder);
      return { ...made, folder };
    } catch {
      return this.find(key, searched) ?? made;
    }
  }

  /** Keeps a generated source under a path that depends only on its contents, so that its compile can be cached. */
  keepSource(name: string, contents: Buffer): string {
    const folder = this.folderOf(digest(name, digestBytes(contents)));
    const path = join(folder, "source", name);
    if (hashFile(path) === digestBytes(contents)) return path;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${OWNER}`, contents);
    renameSync(`${path}.${OWNER}`, path);
    return path;
  }

  private isCurrent({ inputs, namesakes }: Manifest, searched: readonly string[]): boolean {
    return (
      inputs.every(([path, hash]) => this.hashes.of(path) === hash) &&
      this.namesakesOf(inputs, searched).every((path) => namesakes.includes(path))
    );
  }

  private namesakesOf(inputs: Inputs, searched: readonly string[]): string[] {
    return this.namesakes.of(
      inputs.map(([path]) => path),
      searched,
    );
  }

  private folderOf(key: string): string {
    return join(this.root, key.slice(0, 32));
  }
}

export function inputsOf({ folder }: CacheEntry): Inputs {
  return readManifest(folder)?.inputs ?? [];
}

function readManifest(folder: string): Manifest | undefined {
  try {
    return manifestSchema.parse(JSON.parse(readFileSync(join(folder, MANIFEST), "utf8")));
  } catch {
    return undefined;
  }
}

/** Removes the entries that were used longest ago, until the rest fits. */
export function trimCache(root: string, mostBytes: number): void {
  const sizeOf = (folder: string): number =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).reduce(
      (sum, name) => sum + (statusOf(join(folder, name))?.size ?? 0),
      0,
    );
  const entries = (existsSync(root) ? readdirSync(root) : [])
    .map((name) => ({ folder: join(root, name), used: statusOf(join(root, name))?.mtimeMs ?? 0 }))
    .sort((a, b) => b.used - a.used);
  let bytes = 0;
  for (const { folder } of entries) if (bytes > mostBytes || (bytes += sizeOf(folder)) > mostBytes) removeTree(folder);
}

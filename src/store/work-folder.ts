import { mkdirSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { InputError, messageOf } from "../model/errors.js";
import { FindingStore } from "./findings.js";
import { trimCache } from "./object-cache.js";
import { removeTree } from "./remove-tree.js";
import { isRunningHere, OWNER, ownerOf, Scratch } from "./scratch.js";

export const FINDINGS = "findings";
const SEARCHES_WITH_LOGS = 50;
const DEFAULT_CACHE_MEGABYTES = 5000;
const LOG_FOLDER = /^\d{8}-\d{6}-\w{6}$/;

const endingOf = (name: string): string => name.slice(-6);

export function workFolderPath(workDir: string | undefined): string {
  return resolve(workDir ?? join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "optbisect"));
}

/** The only place where optbisect keeps files. Several searches may share it. */
export class WorkFolder {
  readonly path: string;
  readonly scratch: Scratch;

  constructor(workDir: string | undefined) {
    const path = workFolderPath(workDir);
    try {
      this.scratch = new Scratch(join(path, "tmp"));
    } catch (error) {
      throw new InputError(
        `cannot use ${path} as the work folder: ${messageOf(error)}`,
        "Name another with --work-dir.",
      );
    }
    this.path = realpathSync(path);
  }

  /** The number is the version of the cache's layout. */
  get objects(): string {
    return join(this.path, "objects-1");
  }

  get journals(): string {
    return join(this.path, "journals");
  }

  get findings(): FindingStore {
    return new FindingStore(join(this.path, FINDINGS));
  }

  /** An empty folder for the programs that `debug` or `reduce` hands on. */
  handedOn(name: string): string {
    const folder = join(this.path, "handed-on", name);
    removeTree(folder);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Removes all but the findings, unless another search is using them. */
  empty(): boolean {
    if (this.isShared) return false;
    for (const folder of [this.objects, join(this.path, "logs"), this.journals, join(this.path, "handed-on")])
      removeTree(folder);
    return true;
  }

  trim(megabytes = DEFAULT_CACHE_MEGABYTES): void {
    if (!this.isShared) trimCache(this.objects, megabytes * 2 ** 20);
  }

  private get isShared(): boolean {
    const others = readdirSync(dirname(this.scratch.path)).flatMap((name) => ownerOf(name) ?? []);
    return others.some((owner) => owner !== OWNER && isRunningHere(owner));
  }

  /** A new folder for one search's logs. The oldest make room, but not while their search runs. */
  newLogFolder(): string {
    const parent = join(this.path, "logs");
    mkdirSync(parent, { recursive: true });
    // A log folder ends like its search's scratch folder, which goes when the search does.
    const running = new Set(readdirSync(dirname(this.scratch.path)).map(endingOf));
    const earlier = readdirSync(parent).filter((name) => LOG_FOLDER.test(name) && !running.has(endingOf(name)));
    for (const name of earlier.sort().slice(0, 1 - SEARCHES_WITH_LOGS)) removeTree(join(parent, name));
    const time = new Date()
      .toISOString()
      .replace(/[-:]|\..*/g, "")
      .replace("T", "-");
    const folder = join(parent, `${time}-${endingOf(this.scratch.path)}`);
    mkdirSync(folder);
    return folder;
  }
}

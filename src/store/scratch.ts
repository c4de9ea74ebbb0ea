import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { digest } from "../model/digest.js";
import { removeTree } from "./remove-tree.js";

/** A process id means something only on its own machine and in its own container. */
const PLACE = digest(hostname(), readlinkSync("/proc/self/ns/pid")).slice(0, 6);

/** Names this process to others that share a folder with it. */
export const OWNER = `${PLACE}-${process.pid.toString(36).padStart(5, "0")}`;

export function isRunningHere(owner: string): boolean {
  const [place, pid = ""] = owner.split("-");
  return place === PLACE && existsSync(`/proc/${parseInt(pid, 36)}`);
}

export function isGone(owner: string): boolean {
  return owner.startsWith(`${PLACE}-`) && !isRunningHere(owner);
}

/** The process whose scratch folder has this name. */
export function ownerOf(name: string): string | undefined {
  return /^optbisect-(\w+-\w+)-\w{6}$/.exec(name)?.[1];
}

/** This process's temporary files. Those that a killed process left in the same place are removed. */
export class Scratch {
  readonly path: string;
  private made = 0;

  constructor(parent: string) {
    mkdirSync(parent, { recursive: true });
    for (const name of readdirSync(parent)) {
      const owner = ownerOf(name);
      const path = join(parent, name);
      if (owner && isGone(owner) && lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.())
        removeTree(path);
    }
    this.path = realpathSync(mkdtempSync(join(parent, `optbisect-${OWNER}-`)));
  }

  /** A new empty folder. All have names of one length, since a path's length shifts a program's stack. */
  folder(): string {
    const path = join(this.path, (++this.made).toString(36).padStart(5, "0"));
    mkdirSync(path);
    return path;
  }

  remove(): void {
    removeTree(this.path);
  }
}

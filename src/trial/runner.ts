import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { join as shellLine } from "shlex";
import { InputError } from "../model/errors.js";
import { supervise } from "../process/supervise.js";
import { hashFile, statusOf } from "../store/file-hashes.js";
import { Capture } from "./capture.js";
import type { Layout, Placement } from "./placement.js";
import type { Observation, Test } from "./test.js";

const MOST_COMPARED_FILE_MEGABYTES = 1024;

export interface Limits {
  seconds?: number;
  mostFileBytes?: number;
}

/** Runs the test on a layout, and keeps a log of each run. */
export class Runner {
  runs = 0;

  constructor(
    readonly logs: string,
    private readonly cwd: string,
    private readonly failMatch: RegExp | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** `label` says in the log what was mixed. */
  async observe(test: Test, placement: Placement, layout: Layout, limits: Limits, label: string): Promise<Observation> {
    const { cwd, signal } = this;
    const { tripwire, replacing } = layout;
    const watched = test.files.map((file) => resolve(cwd, file));
    const placed = await placement.enter(layout, tripwire === undefined ? watched : [...watched, tripwire]);
    try {
      const command = test.command(placed.program);
      const log = join(this.logs, `run-${String(++this.runs).padStart(3, "0")}.log`);
      const capture = new Capture(log, `# ${label}\n$ ${shellLine([...command])}\n`, test.keepsStdout, this.failMatch);
      const env = { ...placed.env, ...(placed.program !== undefined && { OPTBISECT_EXE: placed.program }) };
      const exit = await supervise([...placed.prefix, ...command], {
        cwd,
        env,
        ...limits,
        signal,
        onOutput: (chunk, stream) => capture.add(chunk, stream),
      }).catch((error: unknown) => {
        capture.close();
        throw error;
      });
      const captured = capture.close();
      const steady = (bytes: Buffer): Buffer => withoutFolder(bytes, placed.folder);
      const files = test.files.flatMap((file) => {
        const path = placed.written(resolve(cwd, file));
        return path === undefined ? [] : [[file, steady(readWritten(path, file))] as const];
      });
      const overwritten = [...replacing].flatMap(([home, built]) => {
        const now = placed.written(home);
        return now !== undefined && hashFile(now) !== hashFile(built) ? home : [];
      });
      return {
        ...exit,
        ...captured,
        stdout: captured.stdout && steady(captured.stdout),
        files: new Map(files),
        log,
        overwritten,
        tripped: tripwire !== undefined && placed.written(tripwire) !== undefined,
      };
    } finally {
      placed.leave();
    }
  }
}

function readWritten(path: string, name: string): Buffer {
  if ((statusOf(path)?.size ?? 0) > MOST_COMPARED_FILE_MEGABYTES * 2 ** 20) {
    throw new InputError(
      `${name} is larger than ${MOST_COMPARED_FILE_MEGABYTES} MB, the most that can be compared`,
      "Let the test print a digest of it.",
    );
  }
  return readFileSync(path);
}

/** A program that prints its own path would otherwise differ in every run. */
function withoutFolder(bytes: Buffer, folder: string): Buffer {
  const parts: Buffer[] = [];
  let from = 0;
  for (let at = bytes.indexOf(folder); at >= 0; at = bytes.indexOf(folder, from)) {
    parts.push(bytes.subarray(from, at), Buffer.from("<mix>"));
    from = at + Buffer.byteLength(folder);
  }
  return from === 0 ? bytes : Buffer.concat([...parts, bytes.subarray(from)]);
}

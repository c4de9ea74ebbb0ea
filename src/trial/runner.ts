import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { join as shellLine } from "shlex";
import { InputError, Outage } from "../model/errors.js";
import type { Mix } from "../model/mix.js";
import { times } from "../model/wording.js";
import { requireRoom } from "../store/disk-room.js";
import { hashFile, statusOf } from "../store/file-hashes.js";
import { supervise, type Supervision } from "../system/supervise.js";
import { Capture } from "./capture.js";
import type { Execution, Test } from "./judges/test.js";
import { launch, LaunchFault } from "./launcher.js";
import type { Layout, Sandbox } from "./sandbox/sandbox.js";
import type { Watching } from "./watching.js";

const MOST_COMPARED_FILE_MEGABYTES = 1024;
const LAUNCH_ATTEMPTS = 4;

export interface Limits {
  seconds?: number;
  mostFileBytes?: number;
}

export interface RunnerSetting {
  logs: string;
  cwd: string;
  failMatch?: RegExp;
  launcher?: readonly string[];
  watching: Watching;
  signal: AbortSignal;
}

export interface Job extends Limits, Pick<Mix, "runEnv" | "watch"> {
  /** Says in the log what was mixed. */
  label: string;
  /** Cancels this run alone. */
  signal?: AbortSignal;
}

/** Runs the test on a layout, and keeps a log of each run. */
export class Runner {
  runs = 0;

  constructor(readonly setting: RunnerSetting) {}

  async observe(test: Test, sandbox: Sandbox, layout: Layout, job: Job): Promise<Execution> {
    const signal = AbortSignal.any([this.setting.signal, ...(job.signal ? [job.signal] : [])]);
    signal.throwIfAborted();
    const log = join(this.setting.logs, `run-${String(++this.runs).padStart(3, "0")}.log`);
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt(test, sandbox, layout, { ...job, signal }, log);
      } catch (error) {
        if (!(error instanceof LaunchFault)) throw error;
        if (attempt === LAUNCH_ATTEMPTS) {
          throw new Outage(
            `the launcher failed ${times(attempt)} in a row`,
            "Check that it can start a command, and that its nodes see the work folder. The same command then resumes.",
            error.message,
          );
        }
        await sleep(1000 * attempt, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  }

  private async attempt(test: Test, sandbox: Sandbox, layout: Layout, job: Job, log: string): Promise<Execution> {
    const { cwd, failMatch, launcher, watching } = this.setting;
    const { label, runEnv, watch, ...limits } = job;
    const { tripwire, replacing } = layout;
    const watched = test.files.map((file) => resolve(cwd, file));
    const entered = await sandbox.enter(layout, tripwire === undefined ? watched : [...watched, tripwire]);
    try {
      const command = test.command(entered.program);
      const env = {
        ...entered.env,
        ...runEnv,
        ...(entered.program !== undefined && { OPTBISECT_EXE: entered.program }),
      };
      if (watch) Object.assign(env, await watching.environment(watch, env, entered.folder));
      const capture = new Capture(log, `# ${label}\n$ ${shellLine([...command])}\n`, test.keepsStdout, failMatch);
      const line = [...entered.prefix, ...command];
      const supervision: Supervision = { cwd, env, ...limits, onOutput: (chunk, stream) => capture.add(chunk, stream) };
      const exit = await (
        launcher ? launch(launcher, line, entered.folder, supervision) : supervise(line, supervision)
      ).catch((error: unknown) => {
        capture.close();
        throw error;
      });
      const captured = capture.close();
      if (exit.status !== 0) requireRoom(entered.folder);
      if (entered.wasEntered?.() === false)
        throw new InputError(
          "the private view could not be set up for a run",
          `The run's log is ${log}`,
          captured.tail,
        );
      const steady = (bytes: Buffer): Buffer => withoutFolder(bytes, entered.folder);
      const files = test.files.flatMap((file) => {
        const path = entered.written(resolve(cwd, file));
        return path === undefined ? [] : [[file, steady(readWritten(path, file))] as const];
      });
      const overwritten = [...replacing].flatMap(([location, built]) => {
        const now = entered.written(location);
        return now !== undefined && hashFile(now) !== hashFile(built) ? location : [];
      });
      return {
        ...exit,
        ...captured,
        stdout: captured.stdout && steady(captured.stdout),
        files: new Map(files),
        tail: steady(Buffer.from(captured.tail)).toString(),
        notes: watch && watching.notesIn(entered.folder),
        log,
        overwritten,
        tripped: tripwire !== undefined && entered.written(tripwire) !== undefined,
      };
    } finally {
      entered.leave();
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

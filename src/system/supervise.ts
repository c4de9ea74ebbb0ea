import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { InputError } from "../model/errors.js";
import type { Termination } from "../model/run.js";
import type { Env } from "../model/unit.js";
import { kill, killMarked, marked, newMark } from "./descendants.js";
import { findProgram } from "./find-program.js";

/** Time between SIGTERM and SIGKILL, in which `mpirun` and its like can end what they started elsewhere. */
const GRACE_SECONDS = 1;

export interface Supervision {
  cwd: string;
  env: Env;
  seconds?: number;
  /** No file may grow past this size. */
  mostFileBytes?: number;
  signal?: AbortSignal;
  graceSeconds?: number;
  /** Returns false to stop the command. */
  onOutput: (chunk: Buffer, stream: "stdout" | "stderr") => boolean;
}

export interface Exit {
  /** As a shell gives it: 128 plus the number of a fatal signal. */
  status: number;
  /** Why the command was stopped, if it was. */
  stopped?: "timeout" | "output";
  seconds: number;
}

/** Runs a command that may hang, crash, print for ever or start daemons. Nothing of it outlives the call. */
export async function supervise(command: readonly string[], supervision: Supervision): Promise<Exit> {
  const { cwd, env, seconds, mostFileBytes, signal, onOutput } = supervision;
  signal?.throwIfAborted();
  const prlimit = findProgram("prlimit", cwd);
  if (!prlimit) throw new InputError("prlimit was not found", "Install util-linux.");

  const grace = 1000 * (supervision.graceSeconds ?? GRACE_SECONDS);
  const mark = newMark();
  const limits = [`--locks=${mark}:`, "--core=0:", ...(mostFileBytes ? [`--fsize=${mostFileBytes}:`] : [])];
  const started = performance.now();
  const child = execa(prlimit, [...limits, "--", ...command], {
    cwd,
    env: { PWD: cwd, ...env },
    stdin: "ignore",
    buffer: false,
    detached: true,
    reject: false,
  });

  let stopped: Exit["stopped"];
  let stopping: NodeJS.Timeout | undefined;
  const killGroup = (name?: NodeJS.Signals): void => void (child.pid !== undefined && kill(-child.pid, name));
  const stop = (reason?: Exit["stopped"]): void => {
    if (stopping) return;
    stopped = reason;
    killGroup("SIGTERM");
    stopping = setTimeout(killGroup, grace);
  };
  const onAbort = (): void => stop();
  const timer = seconds === undefined ? undefined : setTimeout(stop, seconds * 1000, "timeout");
  signal?.addEventListener("abort", onAbort);
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (chunk: Buffer) => onOutput(chunk, stream) || stop("output"));
  }

  // A daemon can hold the pipes open, so wait for the exit and not for the end of the output.
  await Promise.race([new Promise((exited) => child.once("exit", exited)), child]);
  const ended = performance.now();
  clearTimeout(timer);
  signal?.removeEventListener("abort", onAbort);
  while (stopping && performance.now() - ended < grace && marked(mark).length > 0) await sleep(20);
  clearTimeout(stopping);
  await killMarked(mark);
  const abandon = setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream.destroy()), grace);
  const result = await child;
  clearTimeout(abandon);
  signal?.throwIfAborted();

  return { status: shellStatus(result), stopped, seconds: (ended - started) / 1000 };
}

export function shellStatus({ signal, exitCode }: { signal?: NodeJS.Signals; exitCode?: number }): number {
  return signal ? 128 + constants.signals[signal] : (exitCode ?? 127);
}

/** `SIGSEGV` or `exit 3`. */
export function describeStatus(status: number): string {
  return signalName(status) ?? `exit ${status}`;
}

export function signalName(status: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
}

export function terminationOf({ status, stopped }: Pick<Exit, "status" | "stopped">): Termination {
  const name = signalName(status);
  return stopped ? { kind: "hang" } : name ? { kind: "signal", name } : { kind: "exit", code: status };
}

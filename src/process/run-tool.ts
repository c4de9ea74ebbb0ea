import { execa } from "execa";
import type { Env } from "../model/unit.js";
import { kill } from "./descendants.js";

export interface ToolOptions {
  cwd: string;
  env?: Env;
  input?: string;
  seconds?: number;
  signal?: AbortSignal;
}

export interface ToolResult {
  ok: boolean;
  stdout: string;
  /** Its standard error, or why it did not start or end. */
  stderr: string;
}

/** Runs a compiler, linker or other tool to its end. Rejects only when `signal` aborts. */
export async function runTool([program = "", ...args]: readonly string[], options: ToolOptions): Promise<ToolResult> {
  const { cwd, env, input, seconds, signal } = options;
  signal?.throwIfAborted();
  // In a group of its own, so that stopping a driver also stops the compiler proper.
  const child = execa(program, args, {
    cwd,
    env: { PWD: cwd, ...env },
    ...(input === undefined ? { stdin: "ignore" } : { input }),
    detached: true,
    reject: false,
    maxBuffer: 500 * 2 ** 20,
  });
  const stop = (): void => void (child.pid !== undefined && kill(-child.pid));
  const timer = seconds === undefined ? undefined : setTimeout(stop, seconds * 1000);
  signal?.addEventListener("abort", stop);
  const result = await child;
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();

  const trouble = result.exitCode === undefined ? result.originalMessage || `killed by ${result.signal}` : "";
  return {
    ok: !result.failed,
    stdout: result.stdout ?? "",
    stderr: [result.stderr, trouble].filter(Boolean).join("\n"),
  };
}

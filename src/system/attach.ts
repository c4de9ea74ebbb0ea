import { execa } from "execa";
import { killMarked, newMark } from "./descendants.js";

/** Runs a command on the user's terminal, and gives its exit status. Nothing of it outlives the call. */
export async function attach(command: readonly string[], cwd: string, signal: AbortSignal): Promise<number> {
  const mark = newMark();
  const result = await execa("prlimit", [`--locks=${mark}:`, "--", ...command], {
    cwd,
    stdio: "inherit",
    reject: false,
    cancelSignal: signal,
  });
  await killMarked(mark);
  signal.throwIfAborted();
  return result.exitCode ?? 1;
}

import type { Control } from "../workflows/workspace.js";
import { Progress } from "./progress.js";

export const EXIT = { found: 0, clean: 1, error: 2, inconclusive: 3, interrupted: 130 } as const;

export class Interrupted extends Error {}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs a workflow with progress on stderr. Ctrl-C ends it in good order. */
export async function inTerminal<T>(workflow: (control: Control) => Promise<T>): Promise<T> {
  const progress = new Progress();
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort(new Interrupted());
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await workflow({ onProgress: (event) => progress.show(event), signal: interruption.signal });
  } catch (error) {
    throw interruption.signal.aborted ? interruption.signal.reason : error;
  } finally {
    progress.end();
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

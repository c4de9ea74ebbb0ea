// The forms in which the journal keeps runs.

import { z } from "zod";
import { runSchema, type Termination } from "../model/run.js";
import type { Journal } from "../store/journal.js";
import type { Observation } from "./instruments/instrument.js";
import type { Execution } from "./judges/test.js";

const MOST_STORED_BYTES = 2 ** 27;

const storedSchema = z.object({
  status: z.number(),
  stopped: z.enum(["timeout", "output"]).optional(),
  seconds: z.number(),
  stdout: z.string().optional(),
  files: z.array(z.tuple([z.string(), z.string()])),
  matched: z.boolean(),
  tail: z.string(),
  log: z.string(),
});

/** A run of the good build is kept whole, since later runs are compared with its output. */
export async function journaledExecution(
  journal: Journal | undefined,
  key: string,
  execute: () => Promise<Execution>,
): Promise<Execution> {
  const old = journal?.take(key, storedSchema);
  if (old) {
    const bytes = (text: string): Buffer => Buffer.from(text, "base64");
    const files = new Map(old.files.map(([name, text]) => [name, bytes(text)]));
    return {
      ...old,
      stdout: old.stdout === undefined ? undefined : bytes(old.stdout),
      files,
      overwritten: [],
      tripped: false,
    };
  }
  const run = await execute();
  if ([...run.files.values()].reduce((sum, { length }) => sum + length, 0) < MOST_STORED_BYTES) {
    const files = [...run.files].map(([name, bytes]) => [name, bytes.toString("base64")]);
    journal?.add(key, storedSchema.parse({ ...run, stdout: run.stdout?.toString("base64"), files }));
  }
  return run;
}

/** The first release kept only the words for how a run ended. */
function terminationInWords(ending: string): Termination {
  if (/^SIG[A-Z0-9]+$/.test(ending)) return { kind: "signal", name: ending };
  return ending.startsWith("hang")
    ? { kind: "hang" }
    : { kind: "exit", code: Number(/^exit (\d+)/.exec(ending)?.[1] ?? 0) };
}

const observationSchema = runSchema
  .extend({ seen: z.unknown().optional(), problem: z.string().optional() })
  .transform(({ seen, problem, ...run }) => ({
    seen,
    problem,
    run: { ...run, termination: run.termination ?? terminationInWords(run.ending) },
  }));

export async function journaledObservation(
  journal: Journal | undefined,
  key: string,
  observe: () => Promise<Observation<unknown>>,
): Promise<Observation<unknown>> {
  const old = journal?.take(key, observationSchema);
  if (old) return old;
  const { run, ...rest } = await observe();
  journal?.add(key, { ...run, ...rest });
  return { run, ...rest };
}

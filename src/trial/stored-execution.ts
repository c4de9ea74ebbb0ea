// A run of the good build is journaled whole, since later runs are compared with its output.

import { z } from "zod";
import type { Journal } from "../store/journal.js";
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

export async function journaledExecution(
  journal: Journal | undefined,
  key: string,
  observe: () => Promise<Execution>,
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
  const run = await observe();
  if ([...run.files.values()].reduce((sum, { length }) => sum + length, 0) < MOST_STORED_BYTES) {
    const files = [...run.files].map(([name, bytes]) => [name, bytes.toString("base64")]);
    journal?.add(key, storedSchema.parse({ ...run, stdout: run.stdout?.toString("base64"), files }));
  }
  return run;
}

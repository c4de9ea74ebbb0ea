import { z } from "zod";
import type { RunRecord } from "./report.js";
import type { Side } from "./unit.js";
import { duration } from "./wording.js";

const terminationSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("exit"), code: z.number() }),
  z.object({ kind: z.literal("signal"), name: z.string() }),
  z.object({ kind: z.literal("hang") }),
]);

/** Under CTest or Meson, it is that of the test that failed. */
export type Termination = z.infer<typeof terminationSchema>;

export const runSchema = z.object({
  /** `skip` is "cannot tell". */
  verdict: z.enum(["pass", "fail", "skip"]),
  /** For people to read: `SIGSEGV`, `exit 1`, `output differs`. */
  ending: z.string(),
  /** Absent if the mix did not build. */
  termination: terminationSchema.optional(),
  /** The first difference from the good build's output, or why there is no verdict. */
  detail: z.string().optional(),
  /** If the output differs only in its numbers: the largest relative difference. */
  deviation: z.number().optional(),
  /** Equal for two runs that ended alike and printed the same. */
  signature: z.string().optional(),
  /** Of a suite, the tests that fail here and pass in the good build. */
  tests: z.array(z.string()).optional(),
  /** Of a suite, the tests that fail here and do not count. */
  ignored: z.array(z.string()).optional(),
  seconds: z.number(),
  log: z.string(),
});

/** What came of building and testing one mix. */
export type Run = z.infer<typeof runSchema>;
export type Verdict = Run["verdict"];

/** What a run is for. */
export interface Purpose extends Pick<RunRecord, "step" | "mix" | "items" | "bad"> {
  /** For the log, if `mix` is only a summary. */
  label?: string;
  /** The mix is this side's whole build, so the run counts towards that side's failure rate. */
  side?: Side;
}

export const GOOD_BUILD: Purpose = { step: "good build", mix: "everything good", side: "good" };

const VERBS: Record<Verdict, string> = { pass: "passes", fail: "fails", skip: "cannot tell" };

/** `fails (SIGSEGV, 12 ms)`. */
export function outcomeOf({ verdict, ending, seconds }: Run): string {
  return `${VERBS[verdict]} (${verdict === "pass" ? "" : `${ending}, `}${duration(seconds)})`;
}

import { z } from "zod";

export const runSchema = z.object({
  /** `skip` is "cannot tell". */
  verdict: z.enum(["pass", "fail", "skip"]),
  /** How it ended, in a few words: `SIGSEGV`, `exit 1`, `output differs`. */
  ending: z.string(),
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
  /** What the probe or the run-time checks of a watched mix wrote down. */
  notes: z.string().optional(),
  seconds: z.number(),
  log: z.string(),
});

/** What came of building and testing one mix. */
export type Run = z.infer<typeof runSchema>;
export type Verdict = Run["verdict"];

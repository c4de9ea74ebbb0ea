/** `skip` is "cannot tell". */
export type Verdict = "pass" | "fail" | "skip";

/** What came of building and testing one mix. */
export interface Run {
  verdict: Verdict;
  /** How it ended, in a few words: `SIGSEGV`, `exit 1`, `output differs`. */
  ending: string;
  /** The first difference from the good build's output, or why there is no verdict. */
  detail?: string;
  /** Of a suite, the tests that fail here and pass in the good build. */
  tests?: string[];
  seconds: number;
  log: string;
}

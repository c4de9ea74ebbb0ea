/** What a workflow tells its caller while it works. */
export type ProgressEvent =
  | { type: "working"; text: string; done?: number; total?: number; secondsLeft?: number }
  /** One test run ended. */
  | { type: "run"; text: string }
  /** A stage ended. `answer` marks one that has narrowed the search. */
  | { type: "done"; text: string }
  | { type: "answer"; level: string; text: string; runs: number };

export type Emit = (event: ProgressEvent) => void;

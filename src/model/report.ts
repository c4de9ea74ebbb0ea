/** Where in a unit the fault lies. A field that was not established is absent. */
export interface Site {
  /** Qualified in C++ and D, lower case in Fortran. */
  function?: string;
  symbol?: string;
  /** Of its definition, in `header` if there is one. */
  line?: number;
  /** The file that defines it, if that is not the unit's source. */
  header?: string;
  /** The function whose machine code holds the fault in the bad build. */
  inlinedInto?: string;
  /** What was inlined into it, if the failure needs inlining. */
  inlined?: string[];
  /** In place of `function`: the fault is in one of these, which could only be switched together. */
  among?: string[];
}

export interface Member extends Site {
  /** `link` when the bad flags on a link line are guilty. Such a member has no file. */
  kind: "unit" | "link";
  /** The unit's source, relative to the current folder when it lies inside it. */
  file?: string;
  object?: string;
}

/** The run that confirmed a culprit. */
export interface Failure {
  ending: string;
  detail?: string;
  log: string;
}

export interface Culprit {
  /** Depends only on the members' names. */
  id: string;
  /** A build with only these members bad was seen to fail. */
  confirmed: boolean;
  members: Member[];
  /** Some member could not be tested apart from the others, so it may be innocent. */
  inseparable?: boolean;
  /** The tests of the build's own suite that it breaks. */
  tests?: string[];
  failure?: Failure;
}

export interface SuiteSummary {
  tool: string;
  tests: number;
  /** These pass in the good build and fail in the bad one. */
  regressing: string[];
  /** These fail in the good build, and do not count. */
  leftOut: string[];
}

export interface Stats {
  units: number;
  /** Suspect units whose code differs between the sides. */
  candidates: number;
  testRuns: number;
  compiles: number;
  links: number;
  seconds: number;
}

export interface Report {
  version: 1;
  outcome: "found" | "clean" | "inconclusive";
  /** Why the search is inconclusive. */
  reason?: string;
  culprits: Culprit[];
  /** Whether a build with every suspect bad except the culprits was seen to pass. */
  restPasses?: boolean;
  /** The two sides, in words. */
  sides: { good: string; bad: string };
  /** What ran, in words. */
  test: string;
  /** When the build's own tests ran. */
  suite?: SuiteSummary;
  /** What a reader must know to weigh the answer. */
  notes: string[];
  /** The folder that holds each run's log. */
  logs: string;
  stats: Stats;
}

/** What a search would do. */
export interface DryRun {
  version: 1;
  sides: { good: string; bad: string };
  units: { file: string; object: string; suspect: boolean }[];
  /** Both command lines of one unit. */
  example: { file: string; good: string; bad: string };
  links: string[];
  test: string;
  /** For one culprit, if every suspect differs. */
  expectedRuns: number;
  notes: string[];
}

export interface Position {
  file: string;
  line: number;
}

export interface Frame {
  symbol: string;
  /** For people to read. */
  name: string;
  /** Present where the program has debug information. */
  position?: Position;
}

/** Where a process was when it crashed, or when it was taken to hang. */
export interface Crash {
  /** Absent for a hang. */
  signal?: string;
  /** Those in the mixed files, innermost first. */
  frames: readonly Frame[];
}

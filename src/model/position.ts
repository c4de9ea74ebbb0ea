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

export interface Crash {
  signal: string;
  /** Those in the mixed files, innermost first. */
  frames: readonly Frame[];
}

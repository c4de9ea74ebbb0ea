export interface Position {
  file: string;
  line: number;
  /** In bytes, from 1. */
  column?: number;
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

/** Where a name first stands in a line, whatever its case. */
export function columnOf(line: string | undefined, name: string): number | undefined {
  const found = [...(line ?? "").matchAll(/\w+/g)].find(([word]) => word.toLowerCase() === name.toLowerCase());
  return found && found.index + 1;
}

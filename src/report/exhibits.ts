export interface Excerpt {
  file: string;
  /** The number of the first of `lines`. */
  first: number;
  lines: readonly string[];
  marked: readonly number[];
}

export interface Exhibit {
  excerpts: readonly Excerpt[];
  diff?: string;
  /** The end of the failing run's output. */
  output?: string;
}

/** By culprit id. */
export type Exhibits = ReadonlyMap<string, Exhibit>;

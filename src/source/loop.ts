/** A counted loop in the source. */
export interface Loop {
  line: number;
  lastLine: number;
  /** The whole source with this loop run backwards, or why that would prove nothing. */
  reversed(): { text: string } | { refusal: string };
}

export const NOT_PLAIN = { refusal: "it is not a plain counted loop" };
export const HAS_EFFECTS = { refusal: "it has an early exit, or reads or writes a file" };

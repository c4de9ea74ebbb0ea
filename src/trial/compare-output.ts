export interface Comparison {
  ignore: readonly RegExp[];
  relative?: number;
  absolute?: number;
}

/** The first lines that differ. One is absent where its output has ended. */
export interface Difference {
  /** In the reference, counted from 1. */
  line: number;
  expected?: string;
  actual?: string;
}

// Fortran writes 1.0D+00, and drops the letter from an exponent of three digits: 0.1-100.
const NUMBER = /((?:[-+]|(?<![\w.]))(?:\d*\.\d+[-+]\d{3}(?![\d.])|(?:\d+\.?\d*|\.\d+)(?:[edq][-+]?\d+)?))/i;

export function firstDifference(reference: Buffer, output: Buffer, comparison: Comparison): Difference | undefined {
  if (reference.equals(output)) return undefined;
  const [expected, actual] = [keptLines(reference, comparison), keptLines(output, comparison)];
  for (let line = 0; ;) {
    const [a, b] = [expected.next().value, actual.next().value];
    if (!a && !b) return undefined;
    line = a?.number ?? line + 1;
    if (
      !a ||
      !b ||
      !(a.bytes.equals(b.bytes) || withinTolerance(a.bytes.toString("latin1"), b.bytes.toString("latin1"), comparison))
    ) {
      return { line, expected: a?.bytes.toString(), actual: b?.bytes.toString() };
    }
  }
}

function* keptLines(output: Buffer, { ignore }: Comparison): Generator<{ number: number; bytes: Buffer }, undefined> {
  for (let start = 0, number = 1; start < output.length; number++) {
    const end = output.indexOf(10, start) + 1 || output.length;
    const bytes = output.subarray(start, end);
    if (!ignore.some((pattern) => pattern.test(bytes.toString().replace(/\r?\n$/, "")))) yield { number, bytes };
    start = end;
  }
  return undefined;
}

function withinTolerance(expected: string, actual: string, { relative, absolute }: Comparison): boolean {
  if (relative === undefined && absolute === undefined) return false;
  // Splitting on a captured pattern leaves the numbers at the odd places.
  const [a, b] = [expected.split(NUMBER), actual.split(NUMBER)];
  const same = (part: string, at: number): boolean => {
    const other = b[at] ?? "";
    // A sign or a digit more moves the padding of a column.
    if (at % 2 === 0 || part === other) return part.trim() === other.trim();
    const [x, y] = [valueOf(part), valueOf(other)];
    return (
      Math.abs(x - y) <= Math.max(absolute ?? 0, (relative ?? 0) * Math.max(Math.abs(x), Math.abs(y))) &&
      Number.isFinite(x - y)
    );
  };
  return a.length === b.length && a.every(same);
}

function valueOf(number: string): number {
  return Number(number.replace(/[dq]/i, "e").replace(/(?<=\d)(?=[-+])/, "e"));
}

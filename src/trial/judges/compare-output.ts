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

/** The largest relative difference between two outputs' numbers. Nothing if anything else differs. */
export function largestDeviation(reference: Buffer, output: Buffer, comparison: Comparison): number | undefined {
  const [expected, actual] = [keptLines(reference, comparison), keptLines(output, comparison)];
  let largest = 0;
  for (
    let [a, b] = [expected.next().value, actual.next().value];
    a ?? b;
    [a, b] = [expected.next().value, actual.next().value]
  ) {
    if (!a || !b) return undefined;
    if (a.bytes.equals(b.bytes)) continue;
    const numbers = differingNumbers(a.bytes.toString("latin1"), b.bytes.toString("latin1"));
    if (!numbers) return undefined;
    for (const [x, y] of numbers)
      if (x !== y) largest = Math.max(largest, Math.abs(x - y) / Math.max(Math.abs(x), Math.abs(y)));
  }
  return largest;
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
  const near = ([x, y]: [number, number]): boolean =>
    Math.abs(x - y) <= Math.max(absolute ?? 0, (relative ?? 0) * Math.max(Math.abs(x), Math.abs(y)));
  return differingNumbers(expected, actual)?.every(near) ?? false;
}

/** The pairs of numbers in which two lines differ. Nothing if their words do. */
function differingNumbers(expected: string, actual: string): [number, number][] | undefined {
  // Splitting on a captured pattern leaves the numbers at the odd places.
  const [a, b] = [expected.split(NUMBER), actual.split(NUMBER)];
  // A sign or a digit more moves the padding of a column.
  if (a.length !== b.length || a.some((part, at) => at % 2 === 0 && part.trim() !== b[at]?.trim())) return undefined;
  const pairs = a.flatMap((part, at): [number, number][] =>
    at % 2 === 0 || part === b[at] ? [] : [[valueOf(part), valueOf(b[at] ?? "")]],
  );
  return pairs.every(([x, y]) => Number.isFinite(x - y)) ? pairs : undefined;
}

function valueOf(number: string): number {
  return Number(number.replace(/[dq]/i, "e").replace(/(?<=\d)(?=[-+])/, "e"));
}

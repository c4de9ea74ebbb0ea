// Reads what sanitizers, run-time checks and compilers say about a program.

import type { Position } from "../../model/position.js";

export interface CheckReport {
  message: string;
  /** It names a mistake in the program. A sanitizer also reports its own troubles, and crashes that it may have caused. */
  isFinding: boolean;
  /** Innermost first. */
  positions: Position[];
}

// A path may hold any character, so each pattern is anchored on what follows it.
const START =
  /^(?=.*(?::\d+: runtime error: |(?:ERROR|WARNING): \w+Sanitizer: |At line \d+ of file |core\.exception\.\w*(?:Range|Array|Index)\w*@))/m;
const MESSAGE =
  /(?::\d+:|^Fortran) runtime error: (.*)|Sanitizer: ([\w -]+?)(?: on | at |:| \(|$)|core\.exception\.\w+@.*\(\d+\): (.*)/m;
const POSITIONS = [
  /^(?<file>.+?):(?<line>\d+)(?::\d+)?: runtime error: /,
  // With the function's name, unless the sanitizer was told to leave it out.
  /^ +#\d+ (?:0x\w+ in (?:.*? (?=\.{0,2}\/)|.* ))?(?<file>.+?):(?<line>\d+)(?::\d+)?(?: \(.*\))?$/,
  / defined in '(?<file>.+?):(?<line>\d+)(?::\d+)?'/,
  /At line (?<line>\d+) of file (?<file>.+?)(?: \(unit = .*)?$/,
  /core\.exception\.\w+@(?<file>.+?)\((?<line>\d+)\): /,
];
const SANITIZER_FINDING =
  /buffer-(over|under)flow|use-after-|use-of-uninit|double-free|bad-free|attempting free|-mismatch|param-overlap|container-overflow|initialization-order|negative-size|intra-object|data race/;

const withoutAddresses = (text: string): string => text.replace(/0x[\da-f]{6,}/g, "0x…");

export function checkReports(text: string): CheckReport[] {
  return `\n${text}`
    .split(START)
    .slice(1)
    .flatMap((report) => {
      const [, checked, sanitized, thrown] = MESSAGE.exec(report) ?? [];
      const message = checked ?? sanitized ?? thrown;
      if (message === undefined) return [];
      const positions = report.split("\n").flatMap((text) => {
        const { file, line } = POSITIONS.map((pattern) => pattern.exec(text)?.groups).find(Boolean) ?? {};
        return file ? { file, line: Number(line) } : [];
      });
      return {
        message: withoutAddresses(message.trim()),
        isFinding: !sanitized || SANITIZER_FINDING.test(message),
        positions,
      };
    });
}

export interface Diagnostic extends Position {
  text: string;
  /** Of a warning, such as `-Wreturn-type`. */
  flag?: string;
}

/** `kind` is `warning`, or a pattern for another word in that place. gfortran puts it on a later line. */
export function diagnostics(messages: string, kind: string): Diagnostic[] {
  const pattern = new RegExp(
    String.raw`^(\S.*?):(\d+):(?:\d+:)?(?: |\n\n(?:[ \d]+\|.*\n)*)(?:${kind}): +(.*?)(?: \[(-[WR][^\]=]*).*\])?$`,
    "gim",
  );
  return [...messages.matchAll(pattern)].map(([, file = "", line, text = "", flag]) => ({
    file,
    line: Number(line),
    text,
    flag,
  }));
}

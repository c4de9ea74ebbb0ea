// Reads what sanitizers, run-time checks and compilers say about a program.

export interface Position {
  file: string;
  line: number;
}

export interface CheckReport {
  message: string;
  /** Innermost first. */
  positions: Position[];
}

const START =
  /^(?=\S+:\d+(?::\d+)?: runtime error: |(?:==\d+== ?)?(?:ERROR|WARNING): \w+Sanitizer: |At line \d+ of file |core\.exception\.\w*(?:Range|Array|Index)\w*@)/m;
const MESSAGE = /runtime error: (.*)|Sanitizer: ([\w -]+?)(?: on | at |:| \(|$)|core\.exception\.\w+@.*?\): (.*)/m;
const POSITION = /([^\s:()@']+\.\w+)[:(](\d+)|At line (\d+) of file (\S+)/g;
/** A fault of the sanitizer itself, or a plain crash that it only passes on. */
const NO_FINDING = /^(unexpected memory mapping|failed to|CHECK failed|out of memory|DEADLYSIGNAL)/;

const withoutAddresses = (text: string): string => text.replace(/0x[\da-f]{6,}/g, "0x…");

export function checkReports(text: string): CheckReport[] {
  return `\n${text}`
    .split(START)
    .slice(1)
    .flatMap((report) => {
      const message = MESSAGE.exec(report)?.slice(1).find(Boolean);
      if (message === undefined || NO_FINDING.test(message)) return [];
      const positions = [...report.matchAll(POSITION)].map(([, file, line, fortranLine, fortranFile]) => ({
        file: file ?? fortranFile ?? "",
        line: Number(line ?? fortranLine),
      }));
      return { message: withoutAddresses(message.trim()), positions };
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
    String.raw`^(\S[^:\n]*):(\d+):\d+:(?: |\n\n(?:[ \d]+\|.*\n)*)(?:${kind}): +(.*?)(?: \[(-[WR][^\]=]*).*\])?$`,
    "gim",
  );
  return [...messages.matchAll(pattern)].map(([, file = "", line, text = "", flag]) => ({
    file,
    line: Number(line),
    text,
    flag,
  }));
}

import { quote } from "shlex";
import { present } from "../../model/collections.js";
import { FlakyGoodBuild, Inconclusive, InputError } from "../../model/errors.js";
import { count, excerpt } from "../../model/wording.js";
import { signalName } from "../../system/supervise.js";
import { MOST_COMPARED_MEGABYTES } from "../capture.js";
import type { Reading } from "./braces.js";
import { type Comparison, type Difference, firstDifference, largestDeviation } from "./compare-output.js";
import { ExitTest } from "./exit-status.js";
import { endingOf, type Execution, type Judgement, lastWords } from "./test.js";

const NOT_RUN = [126, 127];

/** Judges a run by its exit status, stdout and files against those of the good build. */
export class OutputTest extends ExitTest {
  override readonly keepsStdout: boolean = true;
  private reference?: Execution;

  constructor(
    shellCommand: string | undefined,
    reading: Reading,
    override readonly files: readonly string[],
    private readonly comparison: Comparison,
  ) {
    super(shellCommand, reading);
  }

  override goodFailure(good: Execution): string | undefined {
    if (good.stopped === "output") {
      throw new InputError(
        `the good build prints more than ${MOST_COMPARED_MEGABYTES} MB, the most that can be compared`,
        'Compare a digest of it: --compare output --test "{} | cksum".',
      );
    }
    const broken = good.stopped || signalName(good.status) || this.cannotTell(good) || NOT_RUN.includes(good.status);
    return broken ? endingOf(good) : undefined;
  }

  async learn(good: Execution, again: () => Promise<Execution>): Promise<string[]> {
    const unwritten = this.files.find((file) => !good.files.has(file));
    if (unwritten !== undefined) {
      throw new InputError(
        `the good build did not write ${unwritten}`,
        `--compare-file names a file that each run writes. The run's log is ${good.log}`,
      );
    }
    this.reference = good;
    const second = await again();
    if (second.status !== good.status || second.stopped) {
      if (second.status === 0 && !second.stopped) this.reference = second;
      throw new FlakyGoodBuild(
        `The good build ended with ${endingOf(good)} in one run and ${endingOf(second)} in the next.`,
      );
    }
    const { where, difference } = this.compare(second) ?? {};
    if (difference) {
      throw new Inconclusive(
        `The good build's output differs between two runs, at ${describe(where, difference, "first", "second")}\n` +
          dropIt(difference),
      );
    }
    if (good.status === 0) return [];
    const said = lastWords(good);
    return [
      `The good build itself ends with ${endingOf(good)}${said ? ` ("${said}")` : ""}. That was taken as the right result.`,
    ];
  }

  override judge(run: Execution): Judgement {
    const reference = present(this.reference);
    if (this.cannotTell(run)) return { verdict: "skip", ending: endingOf(run) };
    const { where, difference } = (!run.stopped && this.compare(run)) || {};
    const detail = difference && describe(where, difference, "good", "bad");
    if (run.stopped || signalName(run.status)) return { verdict: "fail", ending: endingOf(run) };
    if (run.status !== reference.status) return { verdict: "fail", ending: endingOf(run), detail };
    return detail
      ? { verdict: "fail", ending: "output differs", detail, deviation: this.deviationOf(run) }
      : { verdict: "pass", ending: "same output" };
  }

  changeIn(run: Execution): string | undefined {
    const { where, difference } = (!run.stopped && run.status === this.reference?.status && this.compare(run)) || {};
    return difference && `${describe(where, difference, "first", "now")}\n${dropIt(difference)}`;
  }

  /** What the good build printed, to show how little or much a passing run proves. */
  get printed(): string {
    const text =
      this.reference?.stdout
        ?.subarray(0, 2 ** 20)
        .toString()
        .trimEnd() ?? "";
    const [first = ""] = text.trimStart().split("\n", 1);
    return text ? `${count(text.split("\n").length, "line")}, starting "${excerpt(first, 60)}"` : "nothing on stdout";
  }

  private outputsOf(run: Execution): (readonly [where: string, expected?: Buffer, actual?: Buffer])[] {
    const reference = present(this.reference);
    return [
      ["stdout", reference.stdout, run.stdout],
      ...this.files.map((file) => [file, reference.files.get(file), run.files.get(file)] as const),
    ];
  }

  private deviationOf(run: Execution): number | undefined {
    const deviations = this.outputsOf(run).map(
      ([, expected, actual]) => (expected && actual && largestDeviation(expected, actual, this.comparison)) ?? NaN,
    );
    return Math.max(...deviations) || undefined;
  }

  private compare(run: Execution): { where: string; difference: Difference } | undefined {
    for (const [where, expected = Buffer.alloc(0), actual] of this.outputsOf(run)) {
      const difference = actual
        ? firstDifference(expected, actual, this.comparison)
        : { line: 1, expected: "(a file)" };
      if (difference) return { where, difference };
    }
    return undefined;
  }
}

function describe(
  where: string | undefined,
  { line, expected, actual }: Difference,
  ...labels: [string, string]
): string {
  const width = Math.max(...labels.map(({ length }) => length)) + 1;
  // A long line is shown from just before the place where it differs.
  const from = Math.max(0, [...(expected ?? "")].findIndex((character, at) => character !== actual?.[at]) - 60);
  const shown = (text?: string): string =>
    text === undefined ? "(nothing)" : (from > 0 ? "…" : "") + excerpt(text.slice(from));
  const rows = [expected, actual].map((text, at) => `  ${`${labels[at]}:`.padEnd(width)} ${shown(text)}`);
  return [`line ${line} of ${where}:`, ...rows].join("\n");
}

const dropIt = (difference: Difference): string =>
  `If that line does not matter, drop it with --ignore ${quote(patternFor(difference))}`;

/** A pattern for the line: its words before the first number, or else its shape. */
function patternFor({ expected = "", actual = "" }: Difference): string {
  const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const line = (expected || actual).trimEnd();
  const shared = [...line].findIndex((character, at) => character !== actual[at]);
  const start = /^\D*/.exec(line.slice(0, shared < 0 ? undefined : shared))?.[0] ?? "";
  return /\w\w/.test(start) ? `^${escaped(start.trimEnd())}` : `^${escaped(line).replace(/\d+/g, "\\d+")}$`;
}

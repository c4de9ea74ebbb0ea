import { accessSync, constants, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import { InputError, messageOf } from "../model/errors.js";
import type { MemberRecord, Report } from "../model/report.js";
import type { Excerpt, Exhibits } from "../report/exhibits.js";
import { reportJunit } from "../report/junit.js";
import { reportMarkdown } from "../report/markdown.js";
import { reportPage } from "../report/page/page.js";
import { reportSarif } from "../report/sarif.js";
import { bodyOf } from "../source/c-text.js";
import { isFile, statusOf } from "../store/file-hashes.js";
import { languageOf } from "../toolchain/languages.js";
const FORMATS: Readonly<Record<string, (report: Report, exhibits: Exhibits) => string>> = {
  ".json": (report) => `${JSON.stringify(report, null, 2)}\n`,
  ".md": reportMarkdown,
  ".html": reportPage,
  ".xml": reportJunit,
  ".sarif": reportSarif,
};
const EXCERPT = { before: 3, most: 28 };
const OUTPUT_LINES = 25;

/** The answer stands, and can still be shown. */
export class UnwrittenReport extends InputError {
  constructor(
    message: string,
    readonly report: Report,
  ) {
    super(message, "Free some space or name another file, and run the same command again.");
  }
}

/** So that a mistyped path costs no search. */
export function requireWritable(file: string): void {
  let folder = dirname(resolve(file));
  while (!statusOf(folder)) folder = dirname(folder);
  try {
    if (statusOf(file)?.isDirectory() || !statusOf(folder)?.isDirectory())
      throw new Error("a folder and a file are in each other's way");
    accessSync(statusOf(file) ? file : folder, constants.W_OK);
  } catch (error) {
    throw new InputError(`${file} cannot be written: ${messageOf(error)}`, "Name another file.");
  }
}

export function writeOutput(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** Checks the names now, and gives the function that writes the files. */
export function reportWriter(files: readonly string[] = []): (report: Report, exhibits: Exhibits) => void {
  const formats = files.map((file) => {
    const format = FORMATS[extname(file).toLowerCase()];
    if (!format)
      throw new InputError(
        `--report ${file} has no known format`,
        `End the name with one of ${Object.keys(FORMATS).join(", ")}.`,
      );
    requireWritable(file);
    return { file, format };
  });
  return (report, exhibits) => {
    const problems = formats.flatMap(({ file, format }) => {
      try {
        writeOutput(file, format(report, exhibits));
        return [];
      } catch (error) {
        return `${file} could not be written: ${messageOf(error)}`;
      }
    });
    if (problems.length > 0) throw new UnwrittenReport(problems.join("; "), report);
  };
}

const textOf = (path: string | undefined): string | undefined =>
  path !== undefined && isFile(path) ? readFileSync(path, "utf8") : undefined;

function excerptOf({ file, header, line, loop }: MemberRecord): Excerpt[] {
  const path = header ?? file;
  const source = textOf(path);
  if (path === undefined || source === undefined || line === undefined) return [];
  const end = languageOf(file ?? "") === "fortran" ? Infinity : (bodyOf(source, line)?.closes ?? Infinity);
  const first = Math.max(1, (loop !== undefined && loop - line > EXCERPT.most - 10 ? loop : line) - EXCERPT.before);
  const lines = source
    .trimEnd()
    .split(/\r?\n/)
    .slice(first - 1, Math.min(end + 1, first + EXCERPT.most));
  return [{ file: path, first, lines, marked: [line, ...(loop === undefined ? [] : [loop])] }];
}

/** What the report only points to: source, IR and output. */
export function exhibitsOf({ culprits }: Pick<Report, "culprits">): Exhibits {
  return new Map(
    culprits.map(({ id, members, cause, failure }) => {
      const output = textOf(failure?.log)
        ?.split("\n")
        .slice(2)
        .join("\n")
        .replace(/\n# (fail|pass|skip): [^]*$/, "")
        .trimEnd();
      const tail = output
        ?.split("\n")
        .slice(-OUTPUT_LINES)
        .map((line) => line.slice(0, 400))
        .join("\n");
      return [id, { excerpts: members.flatMap(excerptOf), diff: textOf(cause?.ir?.diff), output: tail || undefined }];
    }),
  );
}

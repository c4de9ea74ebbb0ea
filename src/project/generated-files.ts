// What the build's own programs wrote while it was recorded.

import { readdirSync, realpathSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { present } from "../model/collections.js";
import type { LinkStep } from "../model/link-step.js";
import { isFile, statusOf } from "../store/file-hashes.js";
import type { TracedProcess } from "../system/trace/trace.js";
import type { Line } from "./shell-line.js";
import type { Recording } from "./systems/recording.js";
import { isArchiver, isDriverName } from "./tool-names.js";

type Generated = NonNullable<Recording["generated"]>[number];

interface ProgramRun extends Omit<Generated, "output"> {
  started: number;
}

/** A test's log, and a list of dependencies. Nothing reads these. */
const IS_BY_PRODUCT = /\.(log|trs|d)$/;

function runsOf(processes: Iterable<TracedProcess>, programs: ReadonlySet<string>): ProgramRun[] {
  const seen = new Map<string, { parent: string; line?: Line }>();
  const runs: (ProgramRun & { parent: string })[] = [];
  const above = (id: string): { line?: Line }[] => {
    const process = seen.get(id);
    return process ? [process, ...above(process.parent)] : [];
  };
  for (const { id, parent, directory, words, started } of processes) {
    const [path = "", option, text] = words;
    const isShell = /^(ba|da)?sh$/.test(basename(path)) && /^-\w*c$/.test(option ?? "") && words.length === 3;
    seen.set(id, { parent, line: isShell ? { text: present(text), directory } : undefined });
    // A line that also builds cannot be run again by itself.
    if (isDriverName(path) || isArchiver(path) || /make$/.test(path))
      for (const each of above(parent)) delete each.line;
    // The build may have removed it since.
    const program = isAbsolute(path) && isFile(path) ? realpathSync(path) : path;
    if (programs.has(program)) runs.push({ program, directory, arguments: words.slice(1), started, parent });
  }
  return runs.map(({ parent, ...run }) => ({ ...run, line: above(parent).find(({ line }) => line)?.line }));
}

/** Each file that no step has `made`, with the last program that had started before it was written and names it, or else the last. */
export function generatedFiles(
  processes: Iterable<TracedProcess>,
  links: readonly LinkStep[],
  made: ReadonlySet<string>,
  folder: string,
): Generated[] {
  const runs = runsOf(processes, new Set(links.flatMap(({ output, locations }) => [output, ...locations])));
  if (runs.length === 0) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !IS_BY_PRODUCT.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((output) => !made.has(output))
    .flatMap((output) => {
      const written = statusOf(output)?.mtimeMs ?? 0;
      const before = runs.filter(({ started }) => started <= written);
      const run =
        before.findLast(({ line, arguments: words = [] }) => (line?.text ?? words.join()).includes(basename(output))) ??
        before.at(-1);
      return run
        ? { program: run.program, output, directory: run.directory, arguments: run.arguments, line: run.line }
        : [];
    });
}

import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { groupBy } from "../model/collections.js";
import { type LinkStep, optionsOf } from "../model/link-step.js";
import { hashFile, isFile, statusOf } from "../store/file-hashes.js";
import type { TracedProcess } from "../system/trace/trace.js";
import { affectsBuild } from "../toolchain/environment.js";
import type { BuildReader } from "./build-reader.js";
import { fileActions, isProgramEditor } from "./file-commands.js";
import { commandOf, type RecordedStep } from "./systems/recording.js";
import { isCompilerName, isDriverOrArchiver, looksLikeCompile } from "./tool-names.js";

/** The processes that may be steps of the build. What a step starts in turn, such as `cc1` or `ld`, is its own affair. */
export function candidateSteps(processes: Iterable<TracedProcess>): RecordedStep[] {
  const seen = new Map<string, { step?: RecordedStep; parent: string; wrapsCompiler: boolean }>();
  for (const { id, parent, directory, words, env } of processes) {
    const [program = ""] = words;
    const environment = Object.fromEntries(Object.entries(env).filter(([name]) => affectsBuild(name)));
    const step = { directory, arguments: words, ...(Object.keys(environment).length > 0 && { environment }) };
    const mayMatter =
      isProgramEditor(program) ||
      words.some((word) => /\.\w+$/.test(word)) ||
      fileActions({ directory, words }).length > 0;
    seen.set(id, { step: mayMatter ? step : undefined, parent, wrapsCompiler: false });
    for (
      let above = seen.get(parent);
      above && isCompilerName(program) && !above.wrapsCompiler;
      above = seen.get(above.parent)
    ) {
      above.wrapsCompiler = true;
    }
  }

  // A program of unknown name that starts a known compiler is a launcher. Otherwise it is a compiler itself.
  const unnamed = new Set(
    [...seen.values()].flatMap(({ step, wrapsCompiler }) =>
      step && !wrapsCompiler && looksLikeCompile(step.arguments) ? step.arguments.slice(0, 1) : [],
    ),
  );
  const covered = new Set<string>();
  return [...seen].flatMap(([id, { step, parent }]) => {
    const program = step?.arguments[0] ?? "";
    const isTool = isDriverOrArchiver(program) || unnamed.has(program);
    if (isTool || covered.has(parent)) covered.add(id);
    return step &&
      !covered.has(parent) &&
      (isTool || isProgramEditor(program) || fileActions(commandOf(step)).length > 0)
      ? [step]
      : [];
  });
}

/** Feeds the steps to `reader`, and keeps those that made something of sources that still exist, unlike a configure probe. */
export async function stepsThatMatter(steps: readonly RecordedStep[], reader: BuildReader): Promise<RecordedStep[]> {
  const kept: RecordedStep[] = [];
  for (const step of steps) reader.noteDriver(commandOf(step));
  for (const step of steps) {
    const effect = await reader.addCommand(commandOf(step));
    if (effect && (effect.sources ?? []).every(isFile))
      kept.push({ ...step, ...(effect.output && { output: effect.output }) });
  }
  return kept;
}

/** dub copies its results without starting a program. Such a copy is new, and has the name and bytes of an output. */
export function unseenCopies(steps: readonly RecordedStep[], folder: string, since: number): RecordedStep[] {
  const outputs = new Set(steps.flatMap(({ output }) => output ?? []));
  const byName = groupBy(outputs, (output) => basename(output));
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && byName.has(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !outputs.has(path) && (statusOf(path)?.ctimeMs ?? 0) >= since)
    .flatMap((path) => {
      const original = byName.get(basename(path))?.findLast((output) => hashFile(output) === hashFile(path));
      return original ? [{ directory: folder, arguments: ["cp", original, path] }] : [];
    });
}

/** Objects that a link names, and that were written during the build by something that is no step. */
export function unexplainedObjects(links: readonly LinkStep[], since: number): { output: string }[] {
  return links
    .flatMap((step) =>
      optionsOf(step)
        .flat()
        .map((word) => resolve(step.directory, word)),
    )
    .filter((path) => path.endsWith(".o") && (statusOf(path)?.mtimeMs ?? 0) >= since)
    .map((output) => ({ output }));
}

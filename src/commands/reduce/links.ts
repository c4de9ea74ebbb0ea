import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { linkLine } from "../../build/link/line.js";
import { linkTracesOf } from "../../elf/dynamic.js";
import { allEnded, present, remember } from "../../model/collections.js";
import { inputsOf, isInput, type LinkArgument, type LinkStep } from "../../model/link-step.js";
import type { Mix } from "../../model/mix.js";
import { type Side, SIDES, type Unit } from "../../model/unit.js";
import type { Session } from "../../session/session.js";
import { withAbsolutePaths } from "../../toolchain/absolute-paths.js";
import { spelling } from "../../toolchain/dialect.js";

/** Stands for the culprit's object in the lines. */
export const CULPRIT_OBJECT = "culprit.o";

/**
 * Copies all that the program is made of into `folder`, apart from the culprit. Gives the commands that link it from
 * there, on each side. They leave it as `program`, and its shared libraries beside it.
 */
export async function exportLinks(
  { builder, scope }: Session,
  mix: Mix,
  unit: Unit | undefined,
  program: LinkStep,
  folder: string,
): Promise<Record<Side, string[][]>> {
  const graph = scope.graph.needs([program]);
  const { outputs } = await builder.build(mix, graph);
  const holdsCulprit = (step: LinkStep): boolean => unit === undefined || graph.needs([step]).units.includes(unit);
  const names = new Map<string, string>();
  const keep = (path: string, name = basename(path)): string =>
    remember(names, path, () => {
      const kept = join("objects", String(names.size + 1), name);
      cpSync(path, join(folder, kept));
      return kept;
    });
  const nameOf = (step: LinkStep): string => {
    const { path } = present(outputs.get(step));
    const soname = step.kind === "library" ? linkTracesOf(readFileSync(path))?.soname : undefined;
    return step === program
      ? "program"
      : (soname ?? `${step.kind === "library" ? "" : `${graph.steps.indexOf(step)}-`}${basename(path)}`);
  };

  const lines: Record<Side, string[][]> = { good: [], bad: [] };
  const done = new Set<LinkStep>();
  const add = async (step: LinkStep): Promise<void> => {
    if (done.has(step)) return;
    done.add(step);
    if (!holdsCulprit(step) && step !== program) {
      for (const side of SIDES) lines[side].push(["cp", keep(present(outputs.get(step)).path), nameOf(step)]);
      for (const part of graph.needs([step]).steps) if (part.kind === "library") await add(part);
      return;
    }
    const paths = new Map<string, string[]>();
    for (const input of inputsOf(step)) {
      const part = graph.step(input);
      if (part) await add(part);
      const objects = await allEnded(
        graph
          .unitsOf(input)
          .map(async (each) =>
            each === unit ? [CULPRIT_OBJECT] : (await builder.objectsOf(mix, each)).map(({ path }) => keep(path)),
          ),
      );
      paths.set(input, part ? [`./${nameOf(part)}`] : objects.flat());
    }
    for (const side of SIDES) {
      const link = await builder.plan.link(step, side === "bad" ? mix.link : "good");
      // A search path into the build would bring the user's own libraries.
      const words = link.arguments.flatMap((argument): LinkArgument[] =>
        isInput(argument)
          ? [argument]
          : /-rpath/.test(spelling(argument)) && spelling(argument).includes(builder.plan.cwd)
            ? []
            : withAbsolutePaths([argument], link.directory),
      );
      lines[side].push([
        ...linkLine({ ...link, arguments: words }, (input) => present(paths.get(input)), nameOf(step)),
      ]);
    }
  };
  await add(program);
  return lines;
}

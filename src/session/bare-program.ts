// A bare database names no program. This finds the objects of one, and a link that works.
import { readFileSync } from "node:fs";
import { basename, parse, resolve } from "node:path";
import type { Builder } from "../build/builder.js";
import { LinkGraph } from "../build/link/graph.js";
import { type Linkage, linkageOf } from "../elf/linkage.js";
import { unique } from "../model/collections.js";
import { InputError } from "../model/errors.js";
import { shownPath } from "../model/paths.js";
import type { Unit } from "../model/unit.js";
import type { Test } from "../trial/judges/test.js";
import { LinkInference } from "../build/link/inference.js";
import { type Scope, scopeOf } from "../build/link/scope.js";
import type { Workspace } from "./workspace.js";

async function bothSidesLinkage({ compiler }: Builder, unit: Unit): Promise<Linkage | undefined> {
  const good = linkageOf(readFileSync((await compiler.object(unit, "good")).path));
  const bad = linkageOf(readFileSync((await compiler.object(unit, "bad")).path));
  return good && bad && { ...good, needs: unique([...good.needs, ...bad.needs]) };
}

function chooseMain(mains: readonly Unit[], target: string | undefined, cwd: string): Unit | undefined {
  const answersTo = (name: string, { source, object }: Unit): boolean =>
    [source, object].some((path) => path === resolve(cwd, name) || basename(path) === name) ||
    parse(source).name === name;
  const matching = target === undefined ? mains : mains.filter((main) => answersTo(target, main));
  if (matching.length === 1 || mains.length === 0) return matching[0];

  const sharesSource = (main: Unit): boolean => mains.some((other) => other !== main && other.source === main.source);
  const choices = (matching.length > 0 ? matching : mains).map(
    (main) => `--target ${shownPath(sharesSource(main) ? main.object : main.source, cwd)}`,
  );
  const problem =
    matching.length === 0 ? `no program is called ${target}` : `${matching.length} sources define a main program`;
  throw new InputError(problem, "Choose one of these.", choices.join("\n"));
}

/** Symbols are read from the objects of `plain`, which hold machine code even when those of `builder` do not. */
export async function bareProgram(
  workspace: Workspace,
  builder: Builder,
  plain: Builder,
  test: Test,
  everyProgram = false,
): Promise<Scope> {
  const { options, cwd } = workspace;
  const linkages = new Map<Unit, Linkage | undefined>();
  for (const unit of builder.plan.units) linkages.set(unit, await bothSidesLinkage(plain, unit));
  const inference = new LinkInference(workspace, builder, linkages);
  if (!test.takesProgram && options.link === undefined) {
    const graph = await inference.allInTree();
    if (graph.steps.some(({ locations }) => locations.length > 0))
      return scopeOf(graph, test, options.target, cwd, everyProgram);
    // The test may link the programs itself, as `make check` does.
    if (graph.programs.length > 1 && options.target === undefined) return { graph, spared: [] };
  }
  const program = await inference.oneProgram(chooseMain(inference.mains, options.target, cwd), !test.takesProgram);
  return { graph: new LinkGraph(builder.plan.units, [program]), program, spared: [] };
}

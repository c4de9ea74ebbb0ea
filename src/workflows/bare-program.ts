// A bare database names no program. This finds the objects of one, and a link that works.
import { readFileSync } from "node:fs";
import { basename, parse, resolve } from "node:path";
import type { Builder } from "../build/builder.js";
import { inferLink } from "../build/inferred-link.js";
import { LinkGraph } from "../build/link-graph.js";
import { ObjectPicker } from "../build/pick-objects.js";
import { type Linkage, linkageOf } from "../elf/linkage.js";
import { present, unique } from "../model/collections.js";
import { BuildError, InputError } from "../model/errors.js";
import { GOOD_MIX } from "../model/mix.js";
import { shownPath } from "../model/paths.js";
import type { Unit } from "../model/unit.js";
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
  { project, options, cwd }: Workspace,
  builder: Builder,
  plain: Builder,
): Promise<LinkGraph> {
  const { plan } = builder;
  const linkages = new Map<Unit, Linkage | undefined>();
  for (const unit of plan.units) linkages.set(unit, await bothSidesLinkage(plain, unit));
  const picker = new ObjectPicker(linkages);
  const main = chooseMain(picker.mains, options.target, cwd);
  const graphOf = async (units: readonly Unit[]): Promise<LinkGraph> =>
    new LinkGraph(plan.units, [await inferLink(project, plan, units, main ?? present(units[0]), options.link)]);

  const generous = picker.withUnreferenced(main);
  const graph = await graphOf(generous);
  try {
    await builder.build(GOOD_MIX, graph);
    return graph;
  } catch (error) {
    // An object that nothing refers to may belong to something else, with needs of its own.
    if (!(error instanceof BuildError) || !main || picker.reached(main).length === generous.length) throw error;
    return graphOf(picker.reached(main));
  }
}

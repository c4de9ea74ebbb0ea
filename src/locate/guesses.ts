// What the objects say about the suspects before any run. These only order the search, which checks them all.

import { readFileSync } from "node:fs";
import { Graph } from "@dagrejs/graphlib";
import type { Builder } from "../build/builder.js";
import type { LinkGraph } from "../build/link/graph.js";
import { ENTRY_POINTS } from "../build/link/pick-objects.js";
import { linkageOf } from "../elf/linkage.js";
import { inputsOf, type LinkStep } from "../model/link-step.js";
import type { Unit } from "../model/unit.js";

const badObject = async ({ compiler }: Builder, unit: Unit): Promise<Buffer> =>
  readFileSync((await compiler.object(unit, "bad")).path);

/** The units that no path of symbols reaches from a program's start, a constructor or a shared library. */
export async function unreachedUnits(builder: Builder, graph: LinkGraph): Promise<Set<Unit>> {
  const direct = (kinds: readonly LinkStep["kind"][]): Set<Unit> =>
    new Set(
      graph.steps
        .filter(({ kind }) => kinds.includes(kind))
        .flatMap(inputsOf)
        .flatMap((input) => graph.unitsOf(input)),
    );
  const [linked, exported] = [direct(["program", "object"]), direct(["library"])];
  const uses = new Graph();
  const reached = new Set<string>();
  for (const unit of graph.units) {
    const linkage = linkageOf(await badObject(builder, unit));
    // An object that cannot be read may refer to anything.
    if (!linkage) return new Set();
    const { strong, weak, needs, initialises } = linkage;
    for (const name of [...needs, ...weak]) uses.setEdge(unit.id, `symbol ${name}`);
    for (const name of [...strong, ...weak]) uses.setEdge(`symbol ${name}`, unit.id);
    if (exported.has(unit) || (initialises && linked.has(unit)) || strong.some((name) => ENTRY_POINTS.has(name)))
      reached.add(unit.id);
  }
  for (const node of reached) for (const next of uses.successors(node) ?? []) reached.add(next);
  return new Set(graph.units.filter(({ id }) => !reached.has(id)));
}

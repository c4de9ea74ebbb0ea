// A cluster is what the search switches: a function, or several that must come from the same twin.

import { alg, Graph } from "@dagrejs/graphlib";
import { present, remember } from "../../model/collections.js";
import { type Side, SIDES } from "../../model/unit.js";
import { BINDING } from "../constants.js";
import type { Section } from "../file.js";
import { isLibraryFunction, type Routes } from "./routes.js";
import { COMPILER_TABLE, type Shared } from "./shared.js";
import { hasFlag, isInit, isMetadata, isWritable, type Reference, type Twin } from "./twin.js";

/** The key of the cluster that holds the shared variables and the constructor tables. */
export const DATA = "<data>";

export interface Cluster {
  /** Its functions' keys, and `DATA` if it holds the variables. */
  keys: readonly string[];
  /** The sections that are lost when the other twin is chosen. */
  sections: Readonly<Record<Side, readonly Section[]>>;
}

export function formClusters(routes: Routes): Cluster[] {
  const graph = new Graph({ directed: false });
  graph.setNode(DATA);
  const keyOf = ({ key, isFunction }: Shared): string => (isFunction ? key : DATA);
  const owners = { good: new Map<Section, string>(), bad: new Map<Section, string>() };
  for (const side of SIDES) {
    const twin = routes.twins[side];
    const own = (section: Section, key: string): void => {
      for (const member of twin.groupOf(section)?.members ?? [section]) {
        if (!isMetadata(member))
          graph.setEdge(
            key,
            remember(owners[side], member, () => key),
          );
      }
    };
    for (const shared of routes.shared) if (shared[side]?.section) own(shared[side].section, keyOf(shared));
    for (const section of twin.file.sections.filter(isInit))
      if (!twin.groupOf(section) || owners[side].has(section)) own(section, DATA);

    // Functions that reach one private variable would each use their own twin's copy of it.
    const users = new Map<Section, string>();
    for (const [start, key] of owners[side]) {
      if (routes.rules.isolation === "split" && isLibraryFunction(key)) continue;
      for (const section of reachedFrom(routes, side, [start])) {
        if (holdsState(twin, section))
          graph.setEdge(key, owners[side].get(section) ?? remember(users, section, () => key));
      }
    }
  }
  const clusters = alg
    .components(graph)
    .map((keys) => ({ keys: keys.sort(), sections: { good: [] as Section[], bad: [] as Section[] } }));
  const byKey = new Map(clusters.flatMap((cluster) => cluster.keys.map((key) => [key, cluster])));
  for (const side of SIDES)
    for (const [section, key] of owners[side]) present(byKey.get(key)).sections[side].push(section);
  return clusters;
}

/** The section that a reference leads to in its own twin, whatever the mix. */
export function privateTarget(routes: Routes, side: Side, reference: Reference): Section | undefined {
  const { target } = reference;
  const route = routes.bySide[side].get(reference);
  const stays = route ? !route.switches : target.binding === BINDING.local;
  return stays && target.section && !isMetadata(target.section) ? target.section : undefined;
}

/** These sections, and all that they use in their own twin: clones, fragments, constants and private variables. */
export function reachedFrom(routes: Routes, side: Side, starts: readonly Section[]): Set<Section> {
  const reached = new Set(starts);
  for (const section of reached) {
    for (const reference of routes.twins[side].referencesFrom(section)) {
      const next = privateTarget(routes, side, reference);
      if (next) reached.add(next);
    }
  }
  return reached;
}

/** A named constant counts, since a program may compare its address. */
function holdsState(twin: Twin, section: Section): boolean {
  if (hasFlag(section, "code") || hasFlag(section, "merge")) return false;
  return isWritable(section) || twin.definedIn(section).some(({ name }) => !COMPILER_TABLE.test(name));
}

import { resolve } from "node:path";
import type { Builder } from "../build/builder.js";
import type { LinkGraph } from "../build/link/graph.js";
import { allEnded, unique } from "../model/collections.js";
import { digest } from "../model/digest.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import { isInside } from "../model/paths.js";
import { type Side, SIDES, type Unit } from "../model/unit.js";
import type { Mode } from "../session/mode.js";
import { hashFile, isFile } from "../store/file-hashes.js";
import { findProgram } from "../system/find-program.js";
import type { Test } from "./judges/test.js";

/** The scripts and data that a test command names. What it redirects its output to, or finds elsewhere, may be its own. */
export function filesOfTest({ mentions, files }: Test, graph: LinkGraph, cwd: string): string[] {
  const built = new Set([
    ...graph.steps.flatMap(({ locations }) => locations),
    ...files.map((file) => resolve(cwd, file)),
  ]);
  const words = mentions.flatMap((text) => text.replace(/>>?\s*\S+/g, "").split(/[\s;&|()<"'`=,]+/));
  const isScript = (path: string): boolean => findProgram(path, cwd) !== undefined || /\.(sh|py|pl)$/.test(path);
  return unique(words.map((word) => resolve(cwd, word))).filter(
    (path) => isFile(path) && !built.has(path) && (isInside(path, cwd) || isScript(path)),
  );
}

/** Gives each mix a hash of its code, its links and the test, under which the journal files its runs. */
export function mixKeys(builder: Builder, graph: LinkGraph, test: Test, mode: Mode): (mix: Mix) => Promise<string> {
  const units = new Map(graph.units.map((unit) => [unit.id, unit]));
  const hashesOf = async (mix: Mix, unit: Unit | undefined): Promise<string[]> =>
    unit ? (await builder.objectsOf(mix, unit)).map(({ hash }) => hash) : [];
  const linksOn = (side: Side): Promise<unknown[]> =>
    allEnded(
      graph.steps.map(async (step) =>
        builder.plan.link(step, side).then(({ toolchain, env, arguments: words }) => [toolchain.identity, env, words]),
      ),
    );
  const common = async (): Promise<string> =>
    digest(
      mode,
      filesOfTest(test, graph, builder.plan.cwd).map(hashFile),
      await allEnded(graph.units.map((unit) => hashesOf(GOOD_MIX, unit))),
      await allEnded(SIDES.map(linksOn)),
    );
  let known: Promise<string> | undefined;
  return async ({ objects, ...rest }) =>
    digest(
      await (known ??= common()),
      rest,
      await allEnded([...objects.keys()].map(async (id) => [id, await hashesOf({ ...rest, objects }, units.get(id))])),
    );
}

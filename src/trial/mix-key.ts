import { resolve } from "node:path";
import type { Builder } from "../build/builder.js";
import type { LinkGraph } from "../build/link/graph.js";
import { allEnded, unique } from "../model/collections.js";
import { digest } from "../model/digest.js";
import type { LinkStep } from "../model/link-step.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import { isInside } from "../model/paths.js";
import { type Side, SIDES, type Unit, type UnitId } from "../model/unit.js";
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
export class MixKeys {
  private readonly units: ReadonlyMap<UnitId, Unit>;
  private common?: Promise<string>;

  /** `mode` is whatever else decides what runs. */
  constructor(
    private readonly builder: Builder,
    private readonly graph: LinkGraph,
    private readonly test: Test,
    private readonly mode: object,
  ) {
    this.units = new Map(graph.units.map((unit) => [unit.id, unit]));
  }

  async of(mix: Mix): Promise<string> {
    const { objects, ...rest } = mix;
    const common = await (this.common ??= this.hashCommon());
    const own = [...objects.keys()].map(async (id) => [id, await this.hashesOf(mix, this.units.get(id))]);
    return digest(common, rest, await allEnded(own));
  }

  /** A hash of what the links read besides the mix, such as a static library. */
  async ofLibraries(): Promise<string> {
    const { outputs } = await this.builder.build(GOOD_MIX, this.graph);
    return digest(
      unique([...outputs.values()].flatMap(({ dependencies = [] }) => dependencies.map((each) => each.join()))).sort(),
    );
  }

  private async hashCommon(): Promise<string> {
    const {
      graph,
      builder: { plan },
    } = this;
    const linkOn = async (side: Side, step: LinkStep): Promise<unknown> => {
      const link = await plan.link(step, side);
      return [link.toolchain.identity, link.env, link.arguments];
    };
    return digest(
      this.mode,
      filesOfTest(this.test, graph, plan.cwd).map(hashFile),
      await allEnded(graph.units.map((unit) => this.hashesOf(GOOD_MIX, unit))),

      await allEnded(SIDES.map((side) => allEnded(graph.steps.map((step) => linkOn(side, step))))),
    );
  }

  private async hashesOf(mix: Mix, unit: Unit | undefined): Promise<string[]> {
    return unit ? (await this.builder.objectsOf(mix, unit)).map(({ hash }) => hash) : [];
  }
}

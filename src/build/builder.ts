import { allEnded, remember } from "../model/collections.js";
import { inputsOf, type LinkStep } from "../model/link-step.js";
import type { Mix } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import type { BuiltFile } from "./compile-runner.js";
import type { Compiler } from "./compiler.js";
import type { LinkGraph } from "./link-graph.js";
import type { Linker } from "./linker.js";
import type { Plan } from "./plan.js";

/** The files of one mix. */
export interface Built {
  outputs: ReadonlyMap<LinkStep, BuiltFile>;
}

/** Turns a mix into files. One builder serves every level. */
export class Builder {
  constructor(
    readonly plan: Plan,
    readonly compiler: Compiler,
    readonly linker: Linker,
  ) {}

  objectOf(mix: Mix, unit: Unit): Promise<BuiltFile> {
    return this.compiler.object(unit, mix.objects.get(unit.id)?.side ?? "good");
  }

  async build(mix: Mix, graph: LinkGraph): Promise<Built> {
    const outputs = new Map<LinkStep, Promise<BuiltFile>>();
    const objectOf = (unit: Unit): Promise<BuiltFile> => this.objectOf(mix, unit);
    const filesOf = async (input: string): Promise<[string, BuiltFile[]]> => {
      const step = graph.step(input);
      return [input, await allEnded(step ? [outputOf(step)] : graph.unitsOf(input).map(objectOf))];
    };
    const outputOf = (step: LinkStep): Promise<BuiltFile> =>
      remember(outputs, step, async () =>
        this.linker.link(this.plan, step, mix.link, new Map(await allEnded(inputsOf(step).map(filesOf)))),
      );
    return { outputs: new Map(await allEnded(graph.steps.map(async (step) => [step, await outputOf(step)] as const))) };
  }
}

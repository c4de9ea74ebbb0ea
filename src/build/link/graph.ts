import { Graph } from "@dagrejs/graphlib";
import { groupBy, unique } from "../../model/collections.js";
import { inputsOf, type LinkStep } from "../../model/link-step.js";
import type { Unit } from "../../model/unit.js";

/** What is made of what: units, archives, shared libraries and programs. */
export class LinkGraph {
  private readonly graph = new Graph();
  private readonly stepsByOutput: Map<string, LinkStep>;
  private readonly unitsById: Map<string, Unit>;
  private readonly unitsByObject: Map<string, Unit[]>;

  constructor(
    private readonly allUnits: readonly Unit[],
    readonly steps: readonly LinkStep[],
  ) {
    this.stepsByOutput = new Map(steps.map((step) => [step.output, step]));
    this.unitsById = new Map(allUnits.map((unit) => [unit.id, unit]));
    this.unitsByObject = groupBy(allUnits, ({ object }) => object);
    for (const step of steps) {
      this.graph.setNode(step.output);
      for (const input of inputsOf(step)) {
        for (const node of this.step(input) ? [input] : this.unitsOf(input).map(({ id }) => id))
          this.graph.setEdge(step.output, node);
      }
    }
  }

  step(output: string): LinkStep | undefined {
    return this.stepsByOutput.get(output);
  }

  /** Several, when one command's object has been split by source. */
  unitsOf(input: string): Unit[] {
    const unit = this.unitsById.get(input);
    return unit ? [unit] : (this.unitsByObject.get(input) ?? []);
  }

  get programs(): LinkStep[] {
    return this.steps.filter(({ kind }) => kind === "program");
  }

  /** The units that some step takes in, in the build's order. */
  get units(): Unit[] {
    return this.allUnits.filter(({ id }) => this.graph.hasNode(id));
  }

  /** The units whose code the step holds, without those that reach it only through a shared library. */
  unitsIn(step: LinkStep): Unit[] {
    const parts = new Set([step]);
    for (const part of parts)
      for (const next of inputsOf(part).flatMap((input) => this.step(input) ?? []))
        if (next.kind !== "library") parts.add(next);
    return unique([...parts].flatMap(inputsOf).flatMap((input) => this.unitsOf(input)));
  }

  /** These steps and all that they are made of. */
  needs(wanted: readonly LinkStep[]): LinkGraph {
    const nodes = new Set(wanted.map(({ output }) => output));
    for (const node of nodes) for (const next of this.graph.successors(node) ?? []) nodes.add(next);
    return new LinkGraph(
      this.allUnits,
      this.steps.filter(({ output }) => nodes.has(output)),
    );
  }
}

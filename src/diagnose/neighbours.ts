import { readFileSync } from "node:fs";
import { LinkGraph } from "../build/link/graph.js";
import { type Linkage, linkageOf } from "../elf/linkage.js";
import { allEnded } from "../model/collections.js";
import type { Unit } from "../model/unit.js";
import type { Session } from "../session/session.js";

const ASYNCHRONOUS =
  /^(__sysv_|bsd_)?signal$|^sigaction$|^(pthread|thrd)_create$|^_ZNSt.*6thread|^GOMP_|^__kmpc_|^_D4core6thread/;

/** A library may be loaded by any program, so only the units of other programs are left out. */
function unitsBeside(graph: LinkGraph, own: readonly Unit[]): Unit[] {
  const holders = graph.programs.filter((step) => graph.needs([step]).units.some((unit) => own.includes(unit)));
  const libraries = graph.steps.filter(({ kind }) => kind === "library");
  return holders.length > 0 ? graph.needs([...holders, ...libraries]).units : graph.units;
}

/** Which units of a culprit's programs define and use each name, on the good side. */
export class Neighbours {
  private constructor(private readonly linkages: ReadonlyMap<Unit, Linkage | undefined>) {}

  static async of({ scope, builder, unused }: Session, own: readonly Unit[]): Promise<Neighbours> {
    const idle = new Set(unused.units);
    const linkage = async (unit: Unit): Promise<[Unit, Linkage | undefined]> => [
      unit,
      linkageOf(readFileSync((await builder.compiler.plainObject(unit)).path)),
    ];
    return new Neighbours(
      new Map(
        await allEnded(
          unitsBeside(scope.graph, own)
            .filter((unit) => unit.language !== "assembly" && !idle.has(unit))
            .map(linkage),
        ),
      ),
    );
  }

  /** Every unit that the test may use, and that has a source to check. */
  get units(): Unit[] {
    return [...this.linkages.keys()];
  }

  /** Whether the program starts threads or handles signals. */
  get isAsynchronous(): boolean {
    return this.using((name) => ASYNCHRONOUS.test(name)).length > 0;
  }

  linkageOf(unit: Unit): Linkage | undefined {
    return this.linkages.get(unit);
  }

  /** The other units that these refer to, directly or not, the nearest first. */
  calledFrom(callers: readonly Unit[]): Unit[] {
    const definers = new Map(
      this.units.flatMap((unit) => this.linkageOf(unit)?.strong.map((name) => [name, unit] as const) ?? []),
    );
    const reached = new Set(callers);
    for (const unit of reached)
      for (const name of this.linkageOf(unit)?.needs ?? []) reached.add(definers.get(name) ?? unit);
    return [...reached].slice(callers.length);
  }

  using(isWanted: (name: string) => boolean): Unit[] {
    return this.units.filter((unit) => this.linkageOf(unit)?.needs.some(isWanted));
  }

  defining(isWanted: (name: string) => boolean): Unit[] {
    return this.units.filter((unit) =>
      [this.linkageOf(unit)?.strong, this.linkageOf(unit)?.weak].some((names) => names?.some(isWanted)),
    );
  }
}

// Decides which of the user's files a mix replaces, and checks afterwards that the mix is what ran.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import type { Builder } from "../build/builder.js";
import { present } from "../model/collections.js";
import { MixMissed } from "../model/errors.js";
import { inputsOf, type LinkStep } from "../model/link-step.js";
import { GOOD_MIX, type Mix } from "../model/mix.js";
import { shownPath } from "../model/paths.js";
import type { Unit } from "../model/unit.js";
import { listed } from "../model/wording.js";
import { isFile } from "../store/file-hashes.js";
import type { Layout, Placement } from "./sandbox/sandbox.js";
import type { Observation, Test } from "./judges/judge.js";
import { pathOf, type Scope } from "../build/link/scope.js";

const DAY = 24 * 60 * 60;

export interface Staging {
  builder: Builder;
  scope: Scope;
  test: Test;
  placement: Placement;
  /** The units that differ between the sides. */
  differing: readonly Unit[];
  /** Whether the link lines differ in a way that matters. */
  linkDiffers: boolean;
  postdated: boolean;
  /** An empty folder. */
  folder: string;
}

export class Layouts {
  private readonly decoy: string;
  private readonly tripwire: string;
  private readonly modified?: number;
  /** A test that runs a build tool may link more programs from these. */
  private readonly objects: ReadonlySet<Unit>;
  private readonly steps: readonly LinkStep[];

  constructor(private readonly staging: Staging) {
    const { folder, postdated, placement, test, scope } = staging;
    [this.decoy, this.tripwire] = [join(folder, "decoy"), join(folder, "tripwire")];
    writeFileSync(this.decoy, `#!/bin/sh\necho >>${quote(this.tripwire)}\nexit 1\n`, { mode: 0o755 });
    this.modified = postdated ? Math.round(Date.now() / 1000) + 30 * DAY : undefined;
    // Outside a view, whatever the test built from mixed parts would stay in the tree.
    const parts = placement.kind === "view" && test.mayBuild;
    const isObject = ({ id, object }: Unit): boolean => id === object && !homes.has(object) && isFile(object);
    const homes = new Set(scope.graph.steps.flatMap((step) => step.homes));
    this.objects = new Set(parts ? scope.graph.units.filter(isObject) : []);
    this.steps = scope.graph.steps.filter(({ kind }) => parts || kind === "program" || kind === "library");
  }

  async of(mix: Mix): Promise<Layout> {
    const { builder, scope } = this.staging;

    const { outputs } = await builder.build(mix, scope.graph);
    const builtOf = (step: LinkStep): string => present(outputs.get(step)).path;
    const replacing = new Map<string, string>();
    for (const unit of this.objects) replacing.set(unit.object, (await builder.objectOf(mix, unit)).path);
    for (const step of this.steps) for (const home of step.homes) replacing.set(home, builtOf(step));
    for (const home of scope.spared.flatMap(({ homes }) => homes)) replacing.set(home, this.decoy);
    return {
      replacing,
      program: scope.program && { path: pathOf(scope.program), built: builtOf(scope.program) },
      libraries: this.steps.flatMap(({ kind, homes }) => (kind === "library" ? homes : [])),
      modified: this.modified,
      tripwire: this.tripwire,
    };
  }

  /** The good build, with a decoy for each file that holds differing code. Nothing if the test cannot miss those. */
  async withDecoys(): Promise<Layout | undefined> {
    const { scope, test, differing, linkDiffers } = this.staging;
    const hasLibraries = this.steps.some(({ kind }) => kind === "library");
    if ((differing.length === 0 && !linkDiffers) || (test.takesProgram && !hasLibraries)) return undefined;
    const layout = await this.of(GOOD_MIX);
    const changed = this.steps.filter((step) => linkDiffers || this.differingIn(step).length > 0);
    const homes = [
      ...changed.flatMap((step) => step.homes),
      ...differing.filter((unit) => this.objects.has(unit)).map(({ object }) => object),
    ];
    return {
      ...layout,
      replacing: new Map([...layout.replacing, ...homes.map((home) => [home, this.decoy] as const)]),
      program:
        layout.program && scope.program && changed.includes(scope.program)
          ? { ...layout.program, built: this.decoy }
          : layout.program,
    };
  }

  verify({ tripped, overwritten, log }: Observation): void {
    if (tripped) throw new MixMissed("decoy", "the test runs a program that was not mixed", `The run's log is ${log}`);
    if (overwritten.length === 0) return;
    const { differing, linkDiffers, postdated, builder } = this.staging;
    // A build tool that links again takes the mixed objects, but its own flags.
    const survives = (step: LinkStep): boolean =>
      !linkDiffers && this.differingIn(step).every((unit) => postdated && this.objects.has(unit));
    const holdsMix = new Set([
      ...differing.map(({ object }) => object),
      ...this.steps
        .filter((step) => step.homes.some((home) => overwritten.includes(home)) && !survives(step))
        .flatMap(({ homes }) => homes),
    ]);
    const lost = overwritten.filter((path) => holdsMix.has(path)).map((path) => shownPath(path, builder.plan.cwd));
    if (lost.length === 0) return;
    throw new MixMissed(
      "rebuilt",
      `the test rebuilds ${listed(lost, 3)}, and so replaces the mixed code`,
      `Bring the build up to date, or give a test that only runs, such as \`meson test --no-rebuild\`. The run's log is ${log}`,
    );
  }

  /** Without those that reach it only through a shared library. */
  private differingIn(step: LinkStep): Unit[] {
    const { graph } = this.staging.scope;
    const within = new Set([step]);
    for (const each of within) {
      for (const part of inputsOf(each).flatMap((input) => graph.step(input) ?? []))
        if (part.kind !== "library") within.add(part);
    }
    const units = new Set([...within].flatMap(inputsOf).flatMap((input) => graph.unitsOf(input)));
    return this.staging.differing.filter((unit) => units.has(unit));
  }
}

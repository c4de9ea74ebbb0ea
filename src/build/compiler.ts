import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { allEnded, present, remember } from "../model/collections.js";
import { BuildError, InputError } from "../model/errors.js";
import { shownPath } from "../model/paths.js";
import type { Side, Unit } from "../model/unit.js";
import { type ModuleUse, scanModules } from "../source/fortran-modules.js";
import { formOf } from "../source/fortran-statements.js";
import { expandFortranIncludes } from "../source/includes.js";
import { isFile } from "../store/file-hashes.js";
import { objectName } from "./compile-line.js";
import { type BuiltFile, type CompileJob, type CompileRunner, isModuleFile } from "./compile-runner.js";
import { ModuleGraph } from "./module-graph.js";
import type { Plan, PlannedCompile } from "./plan.js";
import { foldersSearched } from "./source-inputs.js";

const MOST_NESTED_INCLUDES = 16;

export interface Compiled extends BuiltFile {
  /** Equal when the code is, whatever the debug information says. */
  fingerprint: string;
  /** The Fortran module files that it wrote, by name. */
  modules: ReadonlyMap<string, BuiltFile>;
}

/** Each unit's object on each side, compiled at most once and after the modules that it uses. */
export class Compiler {
  private readonly objects = new Map<string, Promise<Compiled>>();
  private readonly graphs = new Map<Side, Promise<ModuleGraph>>();
  private readonly failed = new AbortController();
  private readonly signal: AbortSignal;

  constructor(
    private readonly plan: Plan,
    private readonly runner: CompileRunner,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.failed.signal]);
  }

  /** A unit that is no suspect stays good. */
  object(unit: Unit, wanted: Side): Promise<Compiled> {
    const side = this.plan.suspects.has(unit) ? wanted : "good";
    return remember(this.objects, `${side} ${unit.id}`, () =>
      this.compile(unit, side).catch((error: unknown) => {
        // One failed compile ends the others, and is the error that they all report.
        this.failed.abort(error);
        throw this.signal.reason;
      }),
    );
  }

  private async compile(unit: Unit, side: Side): Promise<Compiled> {
    const file = shownPath(unit.source, this.plan.cwd);
    if (!isFile(unit.source)) {
      throw new InputError(
        `the source ${file} does not exist`,
        "If the build generates it, build first. Otherwise write the database again.",
      );
    }
    const command = await this.plan.compile(unit, side);
    const output = objectName(unit);
    const modules = unit.language === "fortran" ? await this.modulesFor(unit, side, command) : {};
    const result = await this.runner.run({ unit, command, output, ...modules }, this.signal);
    if (!result.entry) {
      const hint =
        side === "good"
          ? "Correct the source, or the flags of --good."
          : `Correct the flags of --bad, or keep this file good with --exclude ${file}.`;
      throw new BuildError(
        `${file} does not compile on the ${side} side (${this.plan.sides[side].name})`,
        hint,
        result.messages,
      );
    }
    const { folder, outputs, fingerprint } = result.entry;
    const built = (name: string): BuiltFile => ({ path: join(folder, name), hash: present(outputs[name]) });
    return {
      ...built(output),
      fingerprint,
      modules: new Map(
        Object.keys(outputs)
          .filter(isModuleFile)
          .map((name) => [name, built(name)]),
      ),
    };
  }

  private async modulesFor(
    unit: Unit,
    side: Side,
    command: PlannedCompile,
  ): Promise<Pick<CompileJob, "modules" | "alsoReads">> {
    const graph = await remember(this.graphs, side, async () => {
      const units = this.plan.units.filter(({ language, source }) => language === "fortran" && isFile(source));
      return new ModuleGraph(
        new Map(await allEnded(units.map(async (each) => [each, await this.scan(each, side)] as const))),
      );
    });
    const providers = await allEnded(graph.prerequisites(unit).map((provider) => this.object(provider, side)));
    const folders = foldersSearched(unit, command);
    return {
      modules: new Map(providers.reverse().flatMap(({ modules }) => [...modules])),
      alsoReads: graph
        .foreignModules(unit)
        .flatMap((name) => folders.map((folder) => join(folder, `${name}.mod`)))
        .filter(isFile),
    };
  }

  private async scan(unit: Unit, side: Side): Promise<ModuleUse> {
    const command = await this.plan.compile(unit, this.plan.suspects.has(unit) ? side : "good");
    const flags = command.options.flat();
    let text = readFileSync(unit.source, "latin1");
    let form = formOf(unit.source, flags);
    // A directive or macro can decide which modules are used, or name one.
    if (/^\s*#/m.test(text)) {
      const options = [...command.options.filter(([name]) => name !== "-c"), ["-E"]];
      const { entry } = await this.runner.run(
        { unit, command: { ...command, options }, output: "source.i" },
        this.signal,
      );
      if (entry) text = readFileSync(join(entry.folder, "source.i"), "latin1");
      if (entry && command.toolchain.family.name === "flang") form = { fixed: false, columns: Infinity };
    }
    const folders = foldersSearched(unit, command);
    const expand = (source: string, depth: number): string =>
      expandFortranIncludes(source, (name) => {
        const path = folders.map((folder) => resolve(folder, name)).find(isFile);
        return path && depth < MOST_NESTED_INCLUDES ? expand(readFileSync(path, "latin1"), depth + 1) : "";
      });
    return scanModules(expand(text, 0), form);
  }
}

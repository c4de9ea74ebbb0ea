import { readFileSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { groupBy, remember } from "../model/collections.js";
import type { Option, Unit } from "../model/unit.js";
import { declaredModule } from "../source/d-module.js";
import { isFile } from "../store/file-hashes.js";
import { spelling } from "../toolchain/dialect.js";
import { isLinkerInput } from "../toolchain/languages.js";
import type { PathNames } from "./canonical.js";
import { type DriverCommand, hasOption, isSource, type SourceArgument } from "./driver-command.js";

export function isForLink(command: DriverCommand, option: Option): boolean {
  return (
    command.family.dialect.isForLinker(option) ||
    (option.length === 1 && !spelling(option).startsWith("-") && isLinkerInput(spelling(option)))
  );
}

/** Where a compile without `-o` puts its object. */
export function defaultObject(command: DriverCommand, source: SourceArgument): string {
  return join(command.directory, `${parse(source.word).name}.o`);
}

/** A unit for one source, and the unit that stands for it when D commands are kept whole. */
interface Forms {
  split: Unit;
  whole?: Unit;
}

/** Collects a project's units, one for each source of a command. */
export class UnitList {
  /** By object, then by source. */
  private readonly objects = new Map<string, Map<string, Forms>>();
  private readonly modules = new Map<string, string>();
  private readonly sharedOptions = new Map<string, Option>();

  constructor(private readonly paths: PathNames) {}

  /** A later command for the same source and object replaces an earlier one, as it did in the build. */
  add(command: DriverCommand, source: SourceArgument, objectPath: string): void {
    const { directory, driver, env } = command;
    const object = this.paths.file(directory, objectPath);
    const options = command.parts
      .filter((part): part is Option => !isSource(part) && !isForLink(command, part))
      .map((option) => remember(this.sharedOptions, option.join("\0"), () => option));
    // An assembler has no -c, and never links.
    const links = source.language !== "assembly" || command.family.backEnd !== undefined;
    if (links && !options.some((option) => spelling(option) === "-c")) options.push(["-c"]);
    if (source.forced) options.push(source.forced);

    const unit: Unit = {
      id: object,
      source: this.paths.file(directory, source.word),
      sourceWords: [source.word],
      object,
      language: source.language,
      directory,
      driver,
      env,
      options,
      ...(command.strict && { strict: command.strict }),
    };
    remember(this.objects, object, () => new Map<string, Forms>()).set(
      unit.source,
      this.formsOf(unit, command, source),
    );
  }

  /** Adds every source of a command that really ran, and so replaced whatever had made these objects before. */
  addAll(command: DriverCommand, objectOf: (source: SourceArgument) => string): void {
    for (const source of command.sources) this.take(this.paths.file(command.directory, objectOf(source)));
    for (const source of command.sources) this.add(command, source, objectOf(source));
  }

  has(object: string): boolean {
    return this.objects.has(object);
  }

  move(from: string, to: string): void {
    const moved = this.take(from);
    this.take(to);
    this.objects.set(
      to,
      new Map(
        [...moved].map(([source, { split, whole }]) => [
          source,
          { split: { ...split, id: to, object: to }, whole: whole && { ...whole, id: to, object: to } },
        ]),
      ),
    );
  }

  get units(): Unit[] {
    return withUniqueIds(this.forms.map(({ split }) => split));
  }

  get wholeUnits(): Unit[] | undefined {
    const whole = this.forms.flatMap((forms) => forms.whole ?? []);
    return whole.some(({ sourceWords }) => sourceWords.length > 1) ? withUniqueIds(whole) : undefined;
  }

  private get forms(): Forms[] {
    return [...this.objects.values()].flatMap((bySource) => [...bySource.values()]);
  }

  private take(object: string): Map<string, Forms> {
    const forms = this.objects.get(object) ?? new Map<string, Forms>();
    this.objects.delete(object);
    return forms;
  }

  private formsOf(unit: Unit, command: DriverCommand, source: SourceArgument): Forms {
    const sourceWords = command.sources.filter(({ language }) => language === "d").map(({ word }) => word);
    if (source.language !== "d" || sourceWords.length === 1) return { split: unit, whole: unit };
    // One D command sees all of its modules. Compiled alone, each must be told where the others are.
    const siblings = sourceWords.flatMap((word) => this.moduleFileOption(command, word));
    const split = { ...unit, options: [...unit.options, ...siblings] };
    if (command.output === undefined && hasOption(command, /^-c$/)) return { split, whole: split };
    const { oneObject } = command.family;
    const single = oneObject && !hasOption(command, new RegExp(`^-?${spelling(oneObject)}$`)) ? [oneObject] : [];
    return source.word === sourceWords[0]
      ? { split, whole: { ...unit, sourceWords, options: [...unit.options, ...single] } }
      : { split };
  }

  private moduleFileOption({ family, directory }: DriverCommand, word: string): Option[] {
    if (!family.moduleFile) return [];
    const path = resolve(directory, word);
    const module = remember(this.modules, path, () => {
      return (isFile(path) && declaredModule(new TextDecoder().decode(readFileSync(path)))) || parse(word).name;
    });
    return [family.moduleFile(module, path)];
  }
}

function withUniqueIds(units: readonly Unit[]): Unit[] {
  const byObject = groupBy(units, ({ object }) => object);
  return units.map((unit) =>
    byObject.get(unit.object)?.length === 1 ? unit : { ...unit, id: `${unit.object}(${unit.source})` },
  );
}

import { readFileSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { groupBy, remember } from "../model/collections.js";
import type { Option, Unit } from "../model/unit.js";
import { declaredModule } from "../source/d-module.js";
import { isFile } from "../store/file-hashes.js";
import { spelling } from "../toolchain/dialect.js";
import { isLinkerInput } from "../toolchain/languages.js";
import type { PathNames } from "./canonical.js";
import { type DriverCommand, isSource, type SourceArgument } from "./driver-command.js";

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

/** Collects a project's units, one for each source of a command. */
export class UnitList {
  private readonly split = new Map<string, Unit>();
  private readonly whole = new Map<string, Unit>();
  private readonly moduleFiles = new Map<string, Option[]>();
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
    const links = source.language !== "assembly" || command.family.name !== "other";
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
    };
    const key = `${object}\0${unit.source}`;
    const together = command.sources.filter(({ language }) => language === "d");
    if (source.language !== "d" || together.length === 1) {
      this.split.set(key, unit);
      this.whole.set(key, unit);
      return;
    }
    // One D command sees all of its modules. Compiled alone, each must be told where the others are.
    const siblings = together.flatMap(({ word }) => this.moduleFileOption(command, word));
    this.split.set(key, { ...unit, options: [...options, ...siblings] });
    const sourceWords = together.map(({ word }) => word);
    if (command.output === undefined) this.whole.set(key, this.split.get(key) ?? unit);
    else if (source === together[0]) this.whole.set(key, { ...unit, sourceWords });
  }

  get units(): Unit[] {
    return withUniqueIds([...this.split.values()]);
  }

  get wholeUnits(): Unit[] | undefined {
    const whole = [...this.whole.values()];
    return whole.some(({ sourceWords }) => sourceWords.length > 1) ? withUniqueIds(whole) : undefined;
  }

  private moduleFileOption({ family, directory }: DriverCommand, word: string): Option[] {
    const path = resolve(directory, word);
    return remember(this.moduleFiles, `${family.name}\0${path}`, () => {
      const module = (isFile(path) && declaredModule(new TextDecoder().decode(readFileSync(path)))) || parse(word).name;
      return family.moduleFile ? [family.moduleFile(module, path)] : [];
    });
  }
}

function withUniqueIds(units: readonly Unit[]): Unit[] {
  const byObject = groupBy(units, ({ object }) => object);
  return units.map((unit) =>
    byObject.get(unit.object)?.length === 1 ? unit : { ...unit, id: `${unit.object}(${unit.source})` },
  );
}

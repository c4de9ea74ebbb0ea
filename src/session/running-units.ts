// Which units the test runs, from one traced run. No compile is needed: the functions are those of the linked files.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Builder } from "../build/builder.js";
import type { LinkGraph } from "../build/link/graph.js";
import { BINDING, SECTION_TYPE, SYMBOL_TYPE } from "../elf/constants.js";
import { type ElfFile, type ElfSymbol, ifElf } from "../elf/file.js";
import { referencesIn } from "../elf/references.js";
import { groupBy, present, remember, unique } from "../model/collections.js";
import type { Mix } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import { withoutSuffix } from "../toolchain/symbol-names.js";
import { BREAKPOINT, type Coverage, type Watched } from "../trial/instruments/coverage.js";

const INITIALISER = /^_GLOBAL__(sub_)?[ID]_|__static_initialization_and_destruction|^__cxx_global_var_init/;
const ONLY_FOR_STREAMS = /^$|^_ZNSt8ios_base4Init[CD]1Ev$|^__cxa_atexit$|^__dso_handle$|^_ZStL8__ioinit$/;

/** What an object says of itself. */
interface Contents {
  /** By name. A local one's starts with its source's name. */
  functions: Map<string, ElfSymbol>;
  data: string[];
  needs: string[];
}

interface LinkedFunction {
  offset: number;
  names: string[];
  units: Unit[];
}

/** The functions of a mix's programs and libraries, each with the units that it may come from. */
export class FunctionMap {
  private constructor(
    private readonly contents: ReadonlyMap<Unit, Contents | undefined>,
    private readonly files: readonly { path: string; functions: LinkedFunction[] }[],
    /** Nothing would show whether these run. */
    private readonly unseen: readonly Unit[],
  ) {}

  static async of(builder: Builder, graph: LinkGraph, mix: Mix): Promise<FunctionMap> {
    const contents = new Map<Unit, Contents | undefined>();
    for (const unit of graph.units.filter(({ language }) => language !== "assembly"))
      contents.set(unit, ifElf(readFileSync((await builder.objectOf(mix, unit)).path), contentsOf));
    const unseen = [...contents].flatMap(([unit, own]) => (own ? [] : unit));
    const files = [...(await builder.build(mix, graph)).outputs].flatMap(([step, { path }]) => {
      if (step.kind !== "program" && step.kind !== "library") return [];
      const units = graph.unitsIn(step);
      const functions = ifElf(readFileSync(path), (file) => linkedFunctions(file, units, contents));
      if (!functions) unseen.push(...units);
      return functions ? [{ path, functions }] : [];
    });
    return new FunctionMap(contents, files, unseen);
  }

  get watched(): Watched[] {
    return this.files.map(({ path, functions }) => ({ path, offsets: functions.map(({ offset }) => offset) }));
  }

  /** Those whose code ran, and those whose data that code may read: a table of constants can be wrong too. */
  unitsUsed({ entered }: Coverage): Set<Unit> {
    const ran = unique(entered.flatMap(([file, at]) => this.files[file]?.functions[at]?.units ?? []));
    const definers = new Map<string, Unit[]>();
    for (const [unit, own] of this.contents)
      for (const name of own?.data ?? []) remember(definers, name, (): Unit[] => []).push(unit);
    // It grows while it is read, since a table may point to another.
    const used = new Set([...ran, ...this.unseen]);
    for (const unit of used)
      for (const name of this.contents.get(unit)?.needs ?? []) definers.get(name)?.forEach((other) => used.add(other));
    return used;
  }

  /** The symbols, without their suffixes, that were watched and never entered. */
  idleSymbols({ entered }: Coverage): Set<string> {
    const namesOf = (functions: readonly LinkedFunction[]): string[] =>
      functions.flatMap(({ names }) => names.map(withoutSuffix));
    const idle = new Set(namesOf(this.files.flatMap(({ functions }) => functions)));
    for (const name of namesOf(entered.flatMap(([file, at]) => this.files[file]?.functions[at] ?? [])))
      idle.delete(name);
    return idle;
  }
}

/** A linker keeps each object's local symbols together, after the name of its source. */
function keyed(symbols: readonly ElfSymbol[]): [string, ElfSymbol][] {
  let source = "";
  return symbols.flatMap((symbol): [string, ElfSymbol][] => {
    if (symbol.type === SYMBOL_TYPE.file) source = basename(symbol.name);
    const isCode = (symbol.type === SYMBOL_TYPE.function || symbol.type === SYMBOL_TYPE.indirect) && symbol.section;
    return isCode ? [[symbol.binding === BINDING.local ? `${source}/${symbol.name}` : symbol.name, symbol]] : [];
  });
}

function contentsOf(file: ElfFile): Contents {
  const symbols = file.symbols();
  const functions = new Map(keyed(symbols));
  // In C++ nearly every file runs code at the start, only to set up the standard streams.
  const initialisers = [...functions].filter(([, { name }]) => INITIALISER.test(name));
  const referencesOf = initialisers.length > 0 ? referencesIn(file) : () => [];
  const references = initialisers.flatMap(([, symbol]) => referencesOf(symbol));
  const setsUpStreams = references.some(({ name }) => name.includes("ios_base"));
  // A reference to a section has no name. The streams take at most three: their variable twice, and a call.
  const isTrivial =
    references.every(({ name }) => ONLY_FOR_STREAMS.test(name) || INITIALISER.test(name)) &&
    references.filter(({ name }) => name === "").length <= 3;
  if (setsUpStreams && isTrivial) for (const [key] of initialisers) functions.delete(key);
  const global = symbols.filter(({ binding }) => binding === BINDING.global);
  const isData = ({ type, name, section }: ElfSymbol): boolean =>
    section !== undefined &&
    (type === SYMBOL_TYPE.object || type === SYMBOL_TYPE.threadLocal) &&
    !/^_ZT[VIS]/.test(name);
  return {
    functions,
    data: global.filter(isData).map(({ name }) => name),
    needs: symbols.filter(({ binding, section }) => binding !== BINDING.local && !section).map(({ name }) => name),
  };
}

/** Nothing if the file is stripped, or is for another processor. */
function linkedFunctions(
  file: ElfFile,
  units: readonly Unit[],
  contents: ReadonlyMap<Unit, Contents | undefined>,
): LinkedFunction[] | undefined {
  if (file.machine !== BREAKPOINT?.machine || !file.sections.some(({ type }) => type === SECTION_TYPE.symbols))
    return undefined;
  const definers = new Map<string, Unit[]>();
  for (const unit of units)
    for (const [key, { name }] of contents.get(unit)?.functions ?? [])
      for (const each of unique([key, `/${name}`])) remember(definers, each, (): Unit[] => []).push(unit);
  // A hidden symbol has become local, and some linkers drop or rename the sources.
  const knownSources = new Set([...definers.keys()].map((key) => key.split("/")[0]));
  const unitsOf = ([key, { name }]: [string, ElfSymbol]): Unit[] =>
    definers.get(key) ??
    definers.get(name) ??
    (INITIALISER.test(name) && knownSources.has(key.split("/")[0]) ? [] : (definers.get(`/${name}`) ?? []));
  let last: Unit | undefined;
  return [...groupBy(keyed(file.symbols()), ([, { value }]) => value)]
    .sort(([a], [b]) => a - b)
    .flatMap(([address, aliases]): LinkedFunction[] => {
      const [, { section, binding }] = present(aliases[0]);
      const all = unique(aliases.flatMap(unitsOf));
      // Of the copies of an inline function, the one that was kept lies among its unit's other code.
      const own = last && all.includes(last) && (binding === BINDING.weak || aliases.length === 1) ? [last] : all;
      if (own.length === 1) last = own[0];
      const offset = present(section).offset + address - present(section).address;
      return own.length > 0 ? [{ offset, names: aliases.map(([, { name }]) => name), units: own }] : [];
    });
}

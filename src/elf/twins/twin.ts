import { groupBy } from "../../model/collections.js";
import type { Architecture } from "../arch/architecture.js";
import { architectureOf, ARCHITECTURES } from "../arch/index.js";
import { BINDING, FILE_TYPE, GROUP_FLAG, SECTION_FLAG, SECTION_TYPE, SYMBOL_TYPE } from "../constants.js";
import { ElfError, ElfFile, type ElfSymbol, type Relocation, type Section } from "../file.js";

/** Names that were made weak before optimisation, so that no function could rely on the inside of another. */
export interface Weakened {
  internal: ReadonlySet<string>;
  external: ReadonlySet<string>;
}

export interface Reference extends Relocation {
  from: Section;
  table: Section;
  /** Its place in `table`. */
  position: number;
  target: ElfSymbol;
}

export interface Group {
  section: Section;
  members: Section[];
}

const INIT_TYPES: readonly number[] = [SECTION_TYPE.initArray, SECTION_TYPE.finiArray, SECTION_TYPE.preinitArray];

export const hasFlag = (section: Section, flag: keyof typeof SECTION_FLAG): boolean =>
  (section.flags & SECTION_FLAG[flag]) !== 0;

export const isWritable = (section: Section): boolean =>
  hasFlag(section, "write") && !section.name.startsWith(".data.rel.ro");

/** These go on describing their own twin's code and are never edited, which is why unwinding stays right. */
export function isMetadata(section: Section): boolean {
  const { name, type } = section;
  return (
    !hasFlag(section, "alloc") ||
    /^\.(eh_frame|sframe|gcc_except_table)/.test(name) ||
    type === SECTION_TYPE.note ||
    type === SECTION_TYPE.unwind
  );
}

/** Constructors, and tables that the linker gathers by their name, such as D's list of modules. */
export function isInit(section: Section): boolean {
  const gathered = /^([A-Za-z_]\w*$|\.[cd]tors)/.test(section.name) && !hasFlag(section, "code");
  return !isMetadata(section) && (INIT_TYPES.includes(section.type) || gathered);
}

export const isFunction = ({ section }: ElfSymbol): boolean => section !== undefined && hasFlag(section, "code");

/** One side's object of a unit, compiled with a section for each function and variable. */
export class Twin {
  readonly file: ElfFile;
  readonly architecture: Architecture;
  /** With the bindings that the source gave them. */
  readonly symbols: readonly ElfSymbol[];
  /** The functions and variables that it defines. */
  readonly defined: readonly ElfSymbol[];
  readonly groups: readonly Group[];
  private readonly groupsByMember = new Map<Section, Group>();
  private readonly definedBySection: Map<Section | undefined, ElfSymbol[]>;
  private readonly referencesBySection = new Map<Section, Reference[]>();

  constructor(
    bytes: Buffer,
    readonly weakened: Weakened = { internal: new Set(), external: new Set() },
  ) {
    const file = (this.file = new ElfFile(bytes));
    const architecture = architectureOf(file);
    if (!architecture) throw new ElfError(`it is not for ${ARCHITECTURES.map(({ name }) => name).join(" or ")}`);
    this.architecture = architecture;
    refuseUnknownSections(file);
    if (file.type !== FILE_TYPE.relocatable) throw new ElfError("it is not a relocatable object");
    this.symbols = file.symbols().map((symbol) => {
      if (weakened.internal.has(symbol.name)) return { ...symbol, binding: BINDING.local };
      return weakened.external.has(symbol.name) ? { ...symbol, binding: BINDING.global } : symbol;
    });
    this.defined = this.symbols.filter(({ section, name, type, binding }) => {
      const isLabel = binding === BINDING.local && (type === SYMBOL_TYPE.none || name.startsWith(".L"));
      return section && !isMetadata(section) && type !== SYMBOL_TYPE.section && !isLabel;
    });
    this.definedBySection = groupBy(this.defined, ({ section }) => section);
    this.groups = file.sections
      .filter((section) => section.type === SECTION_TYPE.group && file.words(section)[0] === GROUP_FLAG.comdat)
      .map((section) => ({
        section,
        members: file
          .words(section)
          .slice(1)
          .map((index) => file.section(index)),
      }));
    for (const group of this.groups) for (const member of group.members) this.groupsByMember.set(member, group);
    for (const table of file.sections)
      if (table.type === SECTION_TYPE.relocationsWithAddends) this.readReferences(table);
  }

  get references(): Reference[] {
    return [...this.referencesBySection.values()].flat();
  }

  referencesFrom(section: Section): readonly Reference[] {
    return this.referencesBySection.get(section) ?? [];
  }

  definedIn(section: Section | undefined): readonly ElfSymbol[] {
    return this.definedBySection.get(section) ?? [];
  }

  groupOf(section: Section | undefined): Group | undefined {
    return section && this.groupsByMember.get(section);
  }

  /** Where in its target's section a reference points. */
  offsetOf(reference: Reference): number {
    const { target, addend, from } = reference;
    const { architecture } = this;
    return (
      target.value +
      Number(addend) +
      (architecture.isRelative(reference) && hasFlag(from, "code") ? architecture.bias : 0)
    );
  }

  /** A call or jump, and not the taking of an address. */
  isCall(reference: Reference): boolean {
    const { from, offset } = reference;
    return (
      hasFlag(from, "code") && this.architecture.isCall(reference, this.file.bytes.subarray(0, from.offset + offset))
    );
  }

  private readReferences(table: Section): void {
    const from = this.file.section(table.info);
    if (isMetadata(from)) return;
    const references = this.file.relocations(table).map((relocation, position) => {
      const target = this.symbols[relocation.symbol];
      if (!target) throw new ElfError(`it refers to symbol ${relocation.symbol}, which does not exist`);
      return { ...relocation, from, table, position, target };
    });
    this.referencesBySection.set(from, references);
  }
}

/**
 * A section that refers to symbols in a way that is not read here, such as CREL relocations, would go on pointing into
 * its own twin. LLVM's two lists are only advice to the linker.
 */
function refuseUnknownSections(file: ElfFile): void {
  const { symbols, relocationsWithAddends, relocations, group, extendedIndexes, addressesTaken, callGraphProfile } =
    SECTION_TYPE;
  const understood: readonly number[] = [
    relocationsWithAddends,
    group,
    extendedIndexes,
    addressesTaken,
    callGraphProfile,
  ];
  const unknown = file.sections.find(
    ({ type, link, info }) =>
      file.sections[link]?.type === symbols &&
      !understood.includes(type) &&
      !(type === relocations && isMetadata(file.section(info))),
  );
  if (unknown)
    throw new ElfError(
      `its section ${unknown.name} is of a type that optbisect cannot read (0x${unknown.type.toString(16)})`,
    );
}

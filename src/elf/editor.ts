import { SECTION_INDEX, SECTION_TYPE } from "./constants.js";
import { ElfError, type ElfFile, type ElfSymbol, type Section } from "./file.js";

const [SECTION_BYTES, SYMBOL_BYTES, RELOCATION_BYTES] = [64, 24, 24];
const SECTION_FIELD = { offset: 24, size: 32, alignment: 48 } as const;

export type SymbolFields = Omit<ElfSymbol, "index">;

/** Edits a copy of a 64-bit little-endian object. Symbols are only appended, so no index changes. */
export class ObjectEditor {
  private readonly bytes: Buffer;
  private readonly table: Section;
  private readonly written = new Map<number, SymbolFields>();
  private symbolCount: number;

  constructor(private readonly file: ElfFile) {
    const table = file.sections.find(({ type }) => type === SECTION_TYPE.symbols);
    if (!table) throw new ElfError("it has no symbol table");
    this.bytes = Buffer.from(file.bytes);
    this.table = table;
    this.symbolCount = Math.floor(table.size / SYMBOL_BYTES);
  }

  setSection(section: Section, field: keyof typeof SECTION_FIELD, value: number): void {
    const header = this.file.sectionTableOffset + section.index * SECTION_BYTES;
    this.bytes.writeBigUInt64LE(BigInt(value), header + SECTION_FIELD[field]);
  }

  /** The linker then keeps the group's sections, even beside another group of its name. */
  dissolveComdat(group: Section): void {
    this.bytes.writeUInt32LE(0, group.offset);
  }

  setSymbol(index: number, fields: SymbolFields): void {
    this.written.set(index, fields);
  }

  /** Returns the new symbol's index. It cannot be local, since those must come first. */
  addSymbol(fields: SymbolFields): number {
    this.written.set(this.symbolCount, fields);
    return this.symbolCount++;
  }

  setRelocation(table: Section, position: number, symbol: number, addend: bigint): void {
    const at = table.offset + position * RELOCATION_BYTES;
    this.bytes.writeUInt32LE(symbol, at + 12);
    this.bytes.writeBigInt64LE(addend, at + 16);
  }

  /** The tables that have grown move to the end of the file. */
  finish(): Buffer {
    const { file, table } = this;
    const grown = (section: Section | undefined, entryBytes: number): Buffer => {
      const copy = Buffer.alloc(this.symbolCount * entryBytes);
      if (section) file.contents(section).copy(copy);
      return copy;
    };
    const indexTable = file.sections.find(({ type }) => type === SECTION_TYPE.extendedIndexes);
    const [symbols, indexes] = [grown(table, SYMBOL_BYTES), grown(indexTable, 4)];
    const names = [file.contents(file.section(table.link))];
    let namesLength = names[0]?.length ?? 0;
    for (const [index, { name, binding, type, visibility, flags = 0, section, sectionIndex, value, size }] of this
      .written) {
      const at = index * SYMBOL_BYTES;
      symbols.writeUInt32LE(namesLength, at);
      symbols.writeUInt8((binding << 4) | type, at + 4);
      symbols.writeUInt8(visibility | flags, at + 5);
      symbols.writeUInt16LE(sectionIndex, at + 6);
      symbols.writeBigUInt64LE(BigInt(value), at + 8);
      symbols.writeBigUInt64LE(BigInt(size), at + 16);
      indexes.writeUInt32LE(sectionIndex === SECTION_INDEX.extended ? (section?.index ?? 0) : 0, index * 4);
      names.push(Buffer.from(`${name}\0`));
      namesLength += Buffer.byteLength(name) + 1;
    }
    const moved: [Section, Buffer][] = [
      [table, symbols],
      [file.section(table.link), Buffer.concat(names)],
    ];
    if (indexTable) moved.push([indexTable, indexes]);
    const parts = [this.bytes];
    let end = this.bytes.length;
    for (const [section, contents] of moved) {
      const padding = Buffer.alloc(-end & 7);
      this.setSection(section, "offset", end + padding.length);
      this.setSection(section, "size", contents.length);
      parts.push(padding, contents);
      end += padding.length + contents.length;
    }
    return Buffer.concat(parts);
  }
}

/** The fields that make a symbol a reference to a definition elsewhere. */
export const UNDEFINED = { section: undefined, sectionIndex: SECTION_INDEX.undefined, value: 0, size: 0 } as const;

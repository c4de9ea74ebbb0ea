// The numbers of the System V ELF specification that this folder needs.

export const SECTION_TYPE = {
  null: 0,
  symbols: 2,
  strings: 3,
  relocationsWithAddends: 4,
  dynamic: 6,
  note: 7,
  noBits: 8,
  relocations: 9,
  dynamicSymbols: 11,
  initArray: 14,
  finiArray: 15,
  preinitArray: 16,
  group: 17,
  extendedIndexes: 18,
  addressesTaken: 0x6fff4c03,
  callGraphProfile: 0x6fff4c09,
  unwind: 0x70000001,
} as const;

export const SECTION_FLAG = { write: 1, alloc: 2, code: 4, merge: 0x10, strings: 0x20, group: 0x200 } as const;

export const SECTION_INDEX = {
  undefined: 0,
  firstReserved: 0xff00,
  absolute: 0xfff1,
  extended: 0xffff,
} as const;

export const BINDING = { local: 0, global: 1, weak: 2 } as const;

export const SYMBOL_TYPE = {
  none: 0,
  object: 1,
  function: 2,
  section: 3,
  file: 4,
  threadLocal: 6,
  indirect: 10,
} as const;

export const DYNAMIC_TAG = { needed: 1, soname: 14, rpath: 15, runpath: 29 } as const;

export const FILE_TYPE = { relocatable: 1 } as const;

export const VISIBILITY = { hidden: 2 } as const;

export const GROUP_FLAG = { comdat: 1 } as const;

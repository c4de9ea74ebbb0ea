import type { Relocation } from "../file.js";
import type { Architecture } from "./architecture.js";

const RELOCATION = { pc32: 2, plt32: 4, gotPcRel: 9, gotPcRelX: 41 } as const;

const isRelative = ({ type }: Relocation): boolean => type === RELOCATION.pc32 || type === RELOCATION.plt32;

export const x86_64: Architecture = {
  name: "x86-64",
  machine: 62,
  triple: "x86_64",
  isRelative,
  // Code counts from the end of the four bytes that it patches.
  bias: 4,
  isCall(relocation, before) {
    const [first, last = 0] = [before.at(-2), before.at(-1)];
    if (relocation.type === RELOCATION.gotPcRel || relocation.type === RELOCATION.gotPcRelX)
      return first === 0xff && (last === 0x15 || last === 0x25);
    return isRelative(relocation) && (last === 0xe8 || last === 0xe9 || (first === 0x0f && last >> 4 === 8));
  },
};

import type { Relocation } from "../file.js";

/** What the editing of objects must know of a processor. */
export interface Architecture {
  name: string;
  /** Its number in an ELF header. */
  machine: number;
  /** How the names of its cross tools start, as in `aarch64-linux-gnu-nm`. */
  triple: string;
  /** The relocation is a distance from its own place. */
  isRelative(relocation: Relocation): boolean;
  /** What to add to the addend of such a relocation in code, to get the place that it means. */
  bias: number;
  /** Of a relocation in code: a call or jump, and not the taking of an address. `before` are the bytes up to its place. */
  isCall(relocation: Relocation, before: Buffer): boolean;
}

import { ElfFile } from "../file.js";
import { aarch64 } from "./aarch64.js";
import type { Architecture } from "./architecture.js";
import { x86_64 } from "./x86-64.js";

export const ARCHITECTURES: readonly Architecture[] = [x86_64, aarch64];

export const architectureOf = ({ machine, is64, littleEndian }: ElfFile): Architecture | undefined =>
  is64 && littleEndian ? ARCHITECTURES.find((each) => each.machine === machine) : undefined;

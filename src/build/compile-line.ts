import { basename, parse, resolve } from "node:path";
import { digest } from "../model/digest.js";
import type { Option, Unit } from "../model/unit.js";
import { withAbsolutePaths } from "../toolchain/absolute-paths.js";
import { moduleFolderOf } from "../toolchain/options.js";
import type { PlannedCompile } from "./plan.js";

export interface CompileLine {
  /** Without the output. */
  words: string[];
  /** It runs in an empty folder of its own, not in the unit's directory. */
  isolated: boolean;
}

/** An object keeps its name, which linker scripts and archives go by. */
export function objectName(unit: Unit): string {
  // The modules of a D library may share a file name, and the driver that archives them would keep only one.
  if (unit.language === "d" && unit.id !== unit.object)
    return `${parse(unit.source).name}-${digest(unit.sourceWords).slice(0, 6)}.o`;
  return unit.id === unit.object && /\.(o|obj|os|lo)$/.test(unit.object)
    ? basename(unit.object)
    : `${parse(unit.source).name}.o`;
}

/**
 * Fortran compilers read and write modules where they run, and those win over any other folder. So each Fortran
 * compile runs in a folder that holds just its side's modules. An unpredictable driver's stray files land there too.
 */
export function compileLine(unit: Unit, { driver, options, directory, toolchain }: PlannedCompile): CompileLine {
  if (unit.language !== "fortran" && !toolchain.unpredictable) {
    return { words: [...driver, ...options.flat(), ...unit.sourceWords], isolated: false };
  }
  const readOnly = (option: Option): Option => {
    const folder = unit.language === "fortran" ? moduleFolderOf(option) : undefined;
    return folder === undefined ? option : [`-I${folder}`];
  };
  const searchesOwnFolder = ["fortran", "d"].includes(unit.language) || options.some(([name]) => name === "-include");
  const moved = [
    ...withAbsolutePaths(options.map(readOnly), directory),
    ...(searchesOwnFolder ? [[`-I${directory}`]] : []),
  ];
  return {
    words: [...driver, ...moved.flat(), ...unit.sourceWords.map((word) => resolve(directory, word))],
    isolated: true,
  };
}

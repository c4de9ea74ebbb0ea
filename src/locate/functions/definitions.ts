// Where in the source a function is defined.

import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ObjectEditor, UNDEFINED } from "../../elf/editor.js";
import type { Twin } from "../../elf/twins/twin.js";
import type { Unit } from "../../model/unit.js";
import { runTool } from "../../system/run-tool.js";
import { formOf } from "../../source/fortran-statements.js";
import { type ProgramUnit, programUnits, UnclosedUnit } from "../../source/program-units.js";
import { isFile } from "../../store/file-hashes.js";
import { removeTree } from "../../store/remove-tree.js";
import type { Scratch } from "../../store/scratch.js";

export interface Definition {
  /** Absolute. */
  file: string;
  line: number;
}

/** Reads the twin's debug information. `nm` is slow for each symbol, so it gets a copy that defines only those wanted. */
export async function definitionsOf(
  twin: Twin,
  wanted: readonly string[],
  unit: Unit,
  scratch: Scratch,
): Promise<Map<string, Definition>> {
  const editor = new ObjectEditor(twin.file);
  for (const symbol of twin.defined)
    if (!wanted.includes(symbol.name)) editor.setSymbol(symbol.index, { ...symbol, ...UNDEFINED });
  const cwd = scratch.folder();
  writeFileSync(join(cwd, "twin.o"), editor.finish());
  const { stdout } = await runTool(["nm", "--line-numbers", "--defined-only", "twin.o"], { cwd });
  removeTree(cwd);
  const found = [...stdout.matchAll(/^\w+ \w (\S+)\t(.+):([1-9]\d*)/gm)];
  return new Map(
    found.map(([, symbol = "", file = "", line]) => [symbol, { file: pathOfSource(file, unit), line: Number(line) }]),
  );
}

/** A prefix map in the build's flags can leave a path that leads nowhere. */
export function pathOfSource(recorded: string, { directory, source }: Unit): string {
  const found = [directory, dirname(directory), "."].map((folder) => resolve(folder, recorded)).find(isFile);
  if (found) return realpathSync(found) === realpathSync(source) ? source : found;
  return basename(recorded) === basename(source) ? source : recorded;
}

/** Every procedure and main program of a Fortran unit. Nothing if its structure cannot be read. */
export function fortranProcedures({ source, options }: Unit): ProgramUnit[] {
  const within = (each: ProgramUnit): ProgramUnit[] => [each, ...each.contained.flatMap(within)];
  try {
    return programUnits(readFileSync(source, "latin1"), formOf(source, options.flat())).flatMap(within);
  } catch (error) {
    if (error instanceof UnclosedUnit) return [];
    throw error;
  }
}

// Where in the source a function is defined.

import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SYMBOL_TYPE } from "../../elf/constants.js";
import { ObjectEditor, UNDEFINED } from "../../elf/editor.js";
import type { ElfFile } from "../../elf/file.js";
import { orToolError, ToolError } from "../../model/errors.js";
import type { Position } from "../../model/position.js";
import type { Unit } from "../../model/unit.js";
import type { Session } from "../../session/session.js";
import { formOf } from "../../source/fortran-statements.js";
import { type ProgramUnit, programUnits, UnclosedUnit } from "../../source/program-units.js";
import { isFile } from "../../store/file-hashes.js";
import { removeTree } from "../../store/remove-tree.js";
import { definitionsIn } from "../../toolchain/binutils.js";

/** A failure of `nm` costs the lines, and is noted. */
export async function definitionsOrNone(session: Session, object: string): Promise<Map<string, Position>> {
  const found = await orToolError(definitionsIn(object));
  if (!(found instanceof ToolError)) return found;
  session.note(`Some lines are not known, since ${found.message}`);
  return new Map();
}

/** Reads the object's debug information. `nm` is slow for each symbol, so it gets a copy that defines only this one. */
export async function positionOfSymbol(
  session: Session,
  file: ElfFile,
  name: string,
  unit: Unit,
): Promise<Position | undefined> {
  const editor = new ObjectEditor(file);
  for (const symbol of file.symbols())
    if (symbol.section && symbol.name !== name && symbol.type !== SYMBOL_TYPE.section)
      editor.setSymbol(symbol.index, { ...symbol, ...UNDEFINED });
  const copy = join(session.builder.scratch.folder(), "twin.o");
  writeFileSync(copy, editor.finish());
  const found = (await definitionsOrNone(session, copy)).get(name);
  removeTree(dirname(copy));
  return found && { ...found, file: pathOfSource(found.file, unit) };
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

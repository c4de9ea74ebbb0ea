// Which lines of the source belong to a culprit.

import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Member } from "../model/culprit.js";
import type { Position } from "../model/position.js";
import type { Unit } from "../model/unit.js";
import { bodyOf } from "../source/c-text.js";
import { formOf, type SourceForm } from "../source/fortran-statements.js";
import { isFile } from "../store/file-hashes.js";
import { withoutSuffix } from "../toolchain/symbol-names.js";
import { fortranProcedures } from "./functions/definitions.js";

export const sourceText = ({ source }: Unit): string => readFileSync(source, "latin1");
export const fortranForm = ({ language, source, options }: Unit): SourceForm | undefined =>
  language === "fortran" ? formOf(source, options.flat()) : undefined;

/** Tools write a path as the compile spelt it, or without its first slash, so only the names are compared. */
export const isSameFile = (a: string, b: string): boolean => basename(a) === basename(b);

/** The lines of the member's own function, and the file that they are in. */
function spanOf({ unit, site }: Member, cwd: string): { file: string; first: number; last: number } | undefined {
  const file = site.header === undefined ? unit.source : resolve(cwd, site.header);
  if (site.line === undefined || !isFile(file)) return undefined;
  const last =
    unit.language === "fortran"
      ? fortranProcedures(unit).find(({ firstLine }) => firstLine === site.line)?.lastLine
      : bodyOf(readFileSync(file, "latin1"), site.line)?.closes;
  return last === undefined ? undefined : { file, first: site.line, last };
}

/** Whether a position lies in the member's function. Where no one function is known, its whole file counts. */
export function isWithin({ file, line }: Position, member: Member, cwd: string): boolean {
  const span = spanOf(member, cwd);
  return span
    ? isSameFile(file, span.file) && span.first <= line && line <= span.last
    : isSameFile(file, member.unit.source);
}

/** Whether the symbol is of the member's machine code. */
export function isCodeOf(symbol: string, { symbols }: Member): boolean {
  return symbols?.some((own) => withoutSuffix(own) === withoutSuffix(symbol)) ?? true;
}

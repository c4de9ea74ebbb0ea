// Which lines of the source belong to a culprit.

import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Member } from "../model/culprit.js";
import type { Position } from "../model/position.js";
import type { Unit } from "../model/unit.js";
import { bodyOf, codeOnly, lineAt, pastBracket } from "../source/c-text.js";
import { formOf, type SourceForm } from "../source/fortran-statements.js";
import { isFile } from "../store/file-hashes.js";
import { withoutSuffix } from "../toolchain/symbol-names.js";
import { fortranProcedures } from "./functions/definitions.js";

const MOST_BYTES_BEFORE_A_BODY = 300;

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
export const isWithin = (position: Position, member: Member, cwd: string): boolean => within(member, cwd)(position);

/** The same, for many positions. */
export function within(member: Member, cwd: string): (position: Position) => boolean {
  const span = spanOf(member, cwd);
  return ({ file, line }) =>
    span
      ? isSameFile(file, span.file) && span.first <= line && line <= span.last
      : isSameFile(file, member.unit.source);
}

/** The first and last lines of each function of this name that the text seems to define. */
export function spansNamed(name: string, file: string, unit: Unit): [number, number][] {
  const own = /(\w+)(<.*>|!\(.*\))?$/.exec(name)?.[1];
  if (unit.language === "fortran")
    return fortranProcedures(unit).flatMap((each): [number, number][] =>
      each.name === own && file === unit.source ? [[each.firstLine, each.lastLine]] : [],
    );
  const code = codeOnly(readFileSync(file, "latin1"));
  return [...code.matchAll(new RegExp(String.raw`\b${own}\s*(?=\()`, "g"))].flatMap(
    ({ index, 0: head }): [number, number][] => {
      const after = pastBracket(code, index + head.length);
      const [rest] = /^(?:[\w\s@&]|\([^;{}]*\))*\{/.exec(code.slice(after, after + MOST_BYTES_BEFORE_A_BODY)) ?? [];
      return rest ? [[lineAt(code, index), lineAt(code, pastBracket(code, after + rest.length - 1) - 1)]] : [];
    },
  );
}

/** The names in the member's code, those of Fortran in lower case. */
export function wordsOf(member: Member, cwd: string): Set<string> {
  const { file = member.unit.source, first = 1, last = Infinity } = spanOf(member, cwd) ?? {};
  const text = readFileSync(file, "latin1")
    .split("\n")
    .slice(first - 1, last)
    .join("\n");
  return new Set((member.unit.language === "fortran" ? text.toLowerCase() : codeOnly(text)).match(/\w+/g));
}

/** Whether the symbol is of the member's machine code. */
export function isCodeOf(symbol: string, { symbols }: Member): boolean {
  return symbols?.some((own) => withoutSuffix(own) === withoutSuffix(symbol)) ?? true;
}

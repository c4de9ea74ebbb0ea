// Finds the program units of a Fortran file, as `fsplit` does.

import { fortranStatements, type SourceForm, type Statement } from "./fortran-statements.js";

type UnitKind = "program" | "subroutine" | "function" | "module" | "submodule" | "blockdata" | "procedure";

export interface ProgramUnit {
  kind: UnitKind;
  /** Lower case. A main program without a name is `main`, and such a BLOCK DATA is `blockdata`. */
  name: string;
  firstLine: number;
  lastLine: number;
  /** The procedures after its CONTAINS. */
  contained: ProgramUnit[];
}

export class UnclosedUnit extends Error {
  constructor({ kind, name, firstLine }: ProgramUnit) {
    super(`${kind} ${name}, which starts at line ${firstLine}, has no END`);
  }
}

const NAME = String.raw`[a-z][\w$]*`;
const PREFIX = String.raw`(?:recursive|non_recursive|pure|impure|simple|elemental|module|attributes\(\))*`;
const TYPE = String.raw`(?:integer|real|doubleprecision|doublecomplex|complex|logical|character|byte|type|class)(?:\*\d+|\*?\(\))?`;
const SUBROUTINE = new RegExp(String.raw`^${PREFIX}subroutine(${NAME})(?:\(|$)`);
const FUNCTION = new RegExp(
  String.raw`^${PREFIX}(?:${TYPE})?${PREFIX}function(${NAME})(?:\*\d+|\*\(\))?\(\)(?:result\(\)|bind\(\))*$`,
);
const OUTERMOST = new RegExp(String.raw`^(program|module|submodule|blockdata)(?:\(\))?(${NAME})?$`);

/** A unit or interface block that has not yet ended. */
interface Open {
  unit?: ProgramUnit;
  /** A procedure may start here. */
  holdsProcedures: boolean;
}

export function programUnits(source: string, form: SourceForm): ProgramUnit[] {
  const units: ProgramUnit[] = [];
  const open: Open[] = [];
  for (const statement of fortranStatements(source, form)) {
    const text = outline(statement);
    if (open.length === 0) {
      // An INCLUDE out here brings whole units, and an old file may end in a control character.
      if (/^include'/.test(text) || !/[a-z]/.test(text)) continue;
      const unit = outermostUnit(text, statement);
      units.push(unit);
      open.push({ unit, holdsProcedures: false });
    }
    const inside = open.at(-1) as Open;
    const procedure = inside.holdsProcedures ? procedureOf(text, statement, inside.unit !== undefined) : undefined;
    if (procedure) {
      inside.unit?.contained.push(procedure);
      open.push({ unit: procedure, holdsProcedures: false });
    } else if (new RegExp(inside.unit ? `^end(${inside.unit.kind}[\\w$]*)?$` : "^endinterface[^=]*$").test(text)) {
      if (inside.unit) inside.unit.lastLine = statement.lastLine;
      open.pop();
    } else if (/^(abstract)?interface([\w$]*|(operator|assignment|read|write)\(\))$/.test(text)) {
      open.push({ holdsProcedures: true });
    } else if (/^(contains|endtype[\w$]*)$/.test(text)) {
      inside.holdsProcedures = text === "contains";
    }
  }
  const unclosed = open.findLast(({ unit }) => unit)?.unit;
  if (unclosed) throw new UnclosedUnit(unclosed);
  return units;
}

/** Without blanks, which mean nothing in fixed form, and with every bracket empty. */
function outline({ text }: Statement): string {
  let depth = 0;
  return text.replace(/[()]|[^()]+/g, (part) => {
    if (part === ")") depth--;
    const kept = depth === 0 ? part.replaceAll(" ", "") : "";
    if (part === "(") depth++;
    return kept;
  });
}

const unitAt = (kind: UnitKind, name: string, { firstLine, lastLine }: Statement): ProgramUnit => ({
  kind,
  name,
  firstLine,
  lastLine,
  contained: [],
});

function outermostUnit(text: string, statement: Statement): ProgramUnit {
  const [, kind, name] = OUTERMOST.exec(text) ?? [];
  if (kind) return unitAt(kind as UnitKind, name ?? kind, statement);
  // REAL FUNCTIONS(3) declares an array.
  const isArray = /function[\w$]*\(\d[^()]*\)$/.test(statement.text.replaceAll(" ", ""));
  return (isArray ? undefined : procedureOf(text, statement, false)) ?? unitAt("program", "main", statement);
}

/** In an interface block, MODULE PROCEDURE only lists names. */
function procedureOf(text: string, statement: Statement, afterContains: boolean): ProgramUnit | undefined {
  const kinds: [UnitKind, RegExp][] = [
    ["subroutine", SUBROUTINE],
    ["function", FUNCTION],
    ...(afterContains ? [["procedure", /^moduleprocedure([\w$]+)$/] as [UnitKind, RegExp]] : []),
  ];
  for (const [kind, pattern] of text.includes("=") ? [] : kinds) {
    const name = pattern.exec(text)?.[1];
    if (name) return unitAt(kind, name, statement);
  }
  return undefined;
}

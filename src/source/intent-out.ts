// An intent(out) argument has no value on entry. So a program must not notice if it is overwritten there.

import type { Edit } from "./edit.js";
import { specificationOf, type Variable } from "./fortran-declarations.js";
import { fortranStatements, type SourceForm } from "./fortran-statements.js";
import { afterLine, declarationOf } from "./locals.js";
import type { ProgramUnit } from "./program-units.js";

export interface OutArgument {
  /** With its component, if it is one. */
  name: string;
  procedure: string;
  line: number;
  column?: number;
  overwriting: Edit;
}

const OTHER_VALUE: Record<string, string> = {
  integer: "90",
  real: "9.0e9",
  complex: "9.0e9",
  logical: ".true.",
  character: "'?'",
};
const IS_DEFINED_ON_ENTRY = /^(pointer|allocatable|data)$/;
const MOST_NESTED_TYPES = 3;

export function outArguments(
  source: string,
  form: SourceForm,
  procedures: readonly ProgramUnit[],
  componentsOf: (type: string) => readonly Variable[],
): OutArgument[] {
  const assignments = (variable: Variable, name: string, depth: number): [string, string][] => {
    const value = OTHER_VALUE[variable.type];
    if (variable.attributes.some((each) => IS_DEFINED_ON_ENTRY.test(each)) || variable.shape?.trim().endsWith("*"))
      return [];
    if (value) return [[name, value]];
    return depth < MOST_NESTED_TYPES
      ? componentsOf(variable.type).flatMap((each) => assignments(each, `${name}%${each.name}`, depth + 1))
      : [];
  };
  const statements = fortranStatements(source, form);
  return procedures.flatMap(({ firstLine, name: procedure }) => {
    const { variables, lastLine } = specificationOf(statements.filter((each) => each.firstLine >= firstLine));
    return variables
      .filter(({ attributes }) => attributes.includes("intent(out)"))
      .flatMap((variable) => {
        const guard = variable.attributes.includes("optional") ? `if (present(${variable.name})) ` : "";
        return assignments(variable, variable.name, 0).map(([name, value]) => ({
          ...declarationOf(source, variable),
          name,
          procedure,
          overwriting: afterLine(source, lastLine, `${guard}${name} = ${value}`),
        }));
      });
  });
}

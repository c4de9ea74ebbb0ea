// Finds where a function's name starts in the line of C or C++ that defines it.

import type { Range } from "./edit.js";

/** The last part of `ns::Box<int>::get<2>`, without its template arguments. */
export function unqualified(name: string): string {
  const operator = /(?:^|::)(operator\b.*)$/.exec(name)?.[1];
  if (operator) return operator;
  let plain = name.replace(/!\(.*\)/, "");
  for (let before = ""; before !== plain;) [before, plain] = [plain, plain.replace(/<[^<>]*>/g, "")];
  return plain.split(/::|\./).at(-1) ?? plain;
}

/** The offset of the name with its qualifiers, before which an attribute may stand. `code` has no comments or literals. */
export function declaratorIn(code: string, { start, end }: Range, name: string): number | undefined {
  const own = unqualified(name);
  const word = own.startsWith("operator")
    ? "operator\\b"
    : String.raw`${own.replace(/\W/g, (mark) => `\\${mark}\\s*`)}\s*(?:[(<)]|$)`;
  const found = new RegExp(String.raw`(?<![\w~])${word}`).exec(code.slice(start, end));
  if (!found) return undefined;
  let at = start + found.index;
  for (;;) {
    const [qualifier] = /(?:\w+\s*(?:<[^;{}()]*>\s*)?)?::\s*$/.exec(code.slice(Math.max(0, at - 300), at)) ?? [];
    if (!qualifier) return at;
    // A return type may have template arguments too.
    at -= qualifier.length - startOfLastName(qualifier);
  }
}

function startOfLastName(qualifier: string): number {
  let at = qualifier.lastIndexOf("::");
  for (let depth = 0; at > 0 && (depth > 0 || /[\s>]/.test(qualifier.charAt(at - 1))); at--)
    depth += Number(qualifier[at - 1] === ">") - Number(qualifier[at - 1] === "<");
  return qualifier.slice(0, at).search(/\w*$/);
}

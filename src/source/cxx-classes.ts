// An object's storage holds no values before its constructor or after its destructor. So a program must not notice if
// a first base class overwrites it at those moments.

import { pastBracket } from "./c-text.js";
import { type Edit, insertion, listOf } from "./edit.js";

export interface Boundary {
  name: string;
  /** The offset of its declaration. */
  start: number;
  edit: Edit;
}

const FILL = `if (!__is_empty(T)) for (unsigned long at = 0; at < sizeof(T); at++) ((volatile char *)(void *)this)[at] = 0x5a;`;

/** Must come before the classes that are edited. */
export const OVERWRITING_BASES = `template <class T> struct optbisect_constructor { optbisect_constructor() { ${FILL} } };
template <class T> struct optbisect_destructor { ~optbisect_destructor() { ${FILL} } };
`;

const CLASS =
  /(?:\btemplate\s*<([^{};]*)>\s*)?(?<!\benum\s+)\b(?:class|struct)\s+(?:(?:alignas|__attribute__)\s*\([^{};]*\)\s*)?(\w+)\s*(<[^{};]*?>)?\s*(?:final\s*)?(:(?!:)[^{};()]*)?\{/dg;

/** Of each class in the code, those that the user has written. */
export function boundariesIn(code: string, kind: "constructor" | "destructor"): Boundary[] {
  return [...code.matchAll(CLASS)].flatMap((found) => {
    const [head, parameters, name = "", specialised, bases] = found;
    const open = found.index + head.length - 1;
    // A virtual base is built before the first one.
    if (/\bvirtual\b/.test(bases ?? "")) return [];
    const body = code.slice(open, pastBracket(code, open));
    const declaration = new RegExp(
      String.raw`(?<=[{};:>]\s*(?:(?:explicit|inline|virtual)\s+)*)${kind === "destructor" ? "~" : ""}${name}\s*\(`,
      "g",
    );
    const own = [...body.matchAll(declaration)].find(
      ({ index, 0: start }) =>
        !/^[\w\s]*=\s*de(fault|lete)/.test(body.slice(pastBracket(body, index + start.length - 1))),
    );
    if (!own) return [];
    const base = `public ::optbisect_${kind}< ${name}${specialised ?? (parameters ? `<${argumentsFor(parameters)}>` : "")} >`;
    const edit = bases ? insertion((found.indices?.[4]?.[0] ?? 0) + 1, ` ${base},`) : insertion(open, ` : ${base} `);
    return { name, start: open + own.index, edit };
  });
}

function argumentsFor(parameters: string): string {
  return listOf(parameters.replaceAll("<", "(").replaceAll(">", ")"))
    .map((text) => text.replace(/=[^]*/, ""))
    .map((text) => `${/\w+(?=\s*$)/.exec(text)?.[0]}${text.includes("...") ? "..." : ""}`)
    .join();
}

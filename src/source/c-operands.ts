// Finds the operands whose order C and C++ leave open, and writes a statement with that order fixed.

import { pastBracket } from "./c-text.js";
import { type Edit, insertion, partsOf, type Range } from "./edit.js";

export interface Unordered {
  statement: Range;
  /** It is the whole body of an `if` or a loop. */
  needsBraces: boolean;
  operands: Range[];
}

const HEAD = /\s*(?:(?:if|for|while|switch)\s*\(|(?:else|do)\b|(?:case\b[^:]*|\w+\s*):(?!:))/y;
const NAME = /(?:\+\+|--)?\s*(?!(?:return|sizeof|new|throw)\b)[A-Za-z_][\w:]*(?:<[\w\s:,*<>]*>(?=\s*\())?/y;
const HAS_EFFECT = /[\w>]\s*\(|\+\+|--/;

/** In the body of a function. */
export function unorderedIn(code: string, body: Range, isCxx: boolean): Unordered[] {
  const found: Unordered[] = [];
  const add = (statement: Range, expression: Range, needsBraces: boolean): void => {
    for (const operands of groupsIn(code, expression, isCxx)) found.push({ statement, needsBraces, operands });
  };
  for (let at = body.start, isBody = false; at < body.end;) {
    HEAD.lastIndex = at;
    const [head] = HEAD.exec(code) ?? [];
    if (head) {
      const end = head.endsWith("(") ? pastBracket(code, HEAD.lastIndex - 1) : HEAD.lastIndex;
      if (/^\s*(if|switch)\b/.test(head) && !isBody)
        add({ start: at, end }, { start: at + head.length, end: end - 1 }, false);
      [at, isBody] = [end, true];
      continue;
    }
    let end = at;
    while (end < body.end && !";{}".includes(code.charAt(end)))
      end = "([".includes(code.charAt(end)) ? pastBracket(code, end) : end + 1;
    if (code[end] === ";") add({ start: at, end: end + 1 }, { start: at, end }, isBody);
    [at, isBody] = [end + 1, false];
  }
  return found;
}

function groupsIn(code: string, range: Range, isCxx: boolean): Range[][] {
  const chains: Range[] = [];
  const groups: Range[][] = [];
  let operators = "";
  for (let at = range.start; at < range.end;) {
    NAME.lastIndex = at;
    if (/\w/.test(code.charAt(at - 1)) && /\w/.test(code.charAt(at))) at++;
    else if (!NAME.test(code)) operators += code.charAt(at++);
    else {
      let end = NAME.lastIndex;
      for (let step; (step = /^\s*(?:[([]|(?:\.|->)\s*\w+|\+\+|--)/.exec(code.slice(end, range.end))?.[0]);) {
        end += step.length;
        if (!/[([]$/.test(step)) continue;
        const inside = { start: end, end: (end = pastBracket(code, end - 1)) - 1 };
        const parts = partsOf(code, inside, ",");
        const named = parts.filter(
          (part) => /[A-Za-z_]/.test(textOf(code, part)) && !/^\s*(\{|NULL|nullptr)/.test(textOf(code, part)),
        );
        if (named.length > 1 && named.some((part) => HAS_EFFECT.test(textOf(code, part)))) groups.push(named);
        groups.push(...parts.flatMap((part) => groupsIn(code, part, isCxx)));
      }
      // C++17 puts the right of an assignment first.
      const isAssigned = /^\s*[-+*/|&^]?=(?!=)/.test(code.slice(end, range.end));
      if (HAS_EFFECT.test(code.slice(at, end)) && !isAssigned) chains.push({ start: at, end });
      at = end;
    }
  }
  if (/&&|\|\||\?/.test(operators)) return [];
  const isOrdered = operators.includes(",") || (isCxx && /<<|>>/.test(operators) && !/[|+^]/.test(operators));
  return chains.length > 1 && !isOrdered ? [chains, ...groups] : groups;
}

const textOf = (code: string, { start, end }: Range): string => code.slice(start, end);

/** Evaluates the operands before their statement, from the left or from the right. */
export function inOrder(
  source: string,
  { statement, needsBraces, operands }: Unordered,
  from: "left" | "right",
  isCxx: boolean,
): Edit[] {
  const nameOf = ({ start }: Range): string => `optbisect_${start}`;
  const declarations = (from === "left" ? operands : operands.toReversed()).map(
    (operand) => `${isCxx ? "auto &&" : "__auto_type "}${nameOf(operand)} = (${textOf(source, operand)}\n);`,
  );
  const use = (name: string): string => (isCxx ? ` static_cast<decltype(${name}) &&>(${name})` : ` ${name}`);
  return [
    insertion(statement.start, `${needsBraces ? "{" : ""} ${declarations.join(" ")}`),
    ...operands.map((operand) => ({ ...operand, text: use(nameOf(operand)) })),
    insertion(statement.end, needsBraces ? "}" : ""),
  ];
}

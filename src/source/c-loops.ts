import { codeOnly, lineAt, pastBracket, pastStatement } from "./c-text.js";
import { HAS_EFFECTS, type Loop, NOT_PLAIN } from "./loop.js";

const EFFECTS =
  /\b(break|return|goto|throw|exit|f?printf|f?puts|f?putc|putchar|f?scanf|f?gets|f?read|f?write|cout|cerr|cin)\b/;
const HEADER = /^\s*([\w:\s]*?\b(\w+))\s*=\s*([^;,]+);\s*\2\s*(<=?|>=?)\s*([^;,&|]+);\s*([^;]*?)\s*$/;

export function cLoops(source: string): Loop[] {
  const code = codeOnly(source);
  return [...code.matchAll(/\bfor\s*\(/g)].map(({ index, 0: start }) => {
    const open = index + start.length;
    const close = pastBracket(code, open - 1) - 1;
    const end = pastStatement(code, index);
    return {
      line: lineAt(code, index),
      lastLine: lineAt(code, end - 1),
      reversed: () => {
        const header = backwards(code.slice(open, close));
        if (header === undefined || /['"]/.test(source.slice(open, close))) return NOT_PLAIN;
        return EFFECTS.test(code.slice(close, end))
          ? HAS_EFFECTS
          : { text: source.slice(0, open) + header + source.slice(close) };
      },
    };
  });
}

/** Both forms are safe for an unsigned index, and for a loop that never runs. */
function backwards(header: string): string | undefined {
  const [, declared, index, first, relation = "", bound, step = ""] = HEADER.exec(header) ?? [];
  const sign = relation.startsWith("<") ? "+" : "-";
  const steps = [`${index}${sign}${sign}`, `${sign}${sign}${index}`, `${index}${sign}=1`, `${index}=${index}${sign}1`];
  if (!steps.includes(step.replace(/\s/g, ""))) return undefined;
  const inclusive = relation.endsWith("=");
  return sign === "+"
    ? `${declared} = (${bound})${inclusive ? " + 1" : ""}; ${index}-- > (${first});`
    : `${declared} = (${bound})${inclusive ? "" : " + 1"}; ${index} <= (${first}); ${index}++`;
}

// Just enough of the shape of C, C++ and D to find a function's end and a loop's parts.

const NOT_CODE =
  /\/\/(?:\\\r?\n|[^\n])*|\/\*[^]*?(?:\*\/|(?![^]))|"(?:\\[^]|[^"\\\n])*"|(?<!\w)'(?:\\[^]|[^'\\\n])*'|^[ \t]*#(?:\\\r?\n|[^\n])*/gm;

/** The text with blanks in place of comments, literals and directives. Every offset stays what it was. */
export function codeOnly(source: string): string {
  return source.replace(NOT_CODE, (part) => part.replace(/[^\n]/g, " "));
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

export function offsetOfLine(text: string, line: number): number {
  return text.split("\n", line - 1).reduce((offset, { length }) => offset + length + 1, 0);
}

/** Just past the bracket that closes the one at `open`, or the end of the code. */
export function pastBracket(code: string, open: number): number {
  for (let at = open, depth = 0; at < code.length; at++) {
    if ("([{".includes(code.charAt(at))) depth++;
    else if (")]}".includes(code.charAt(at)) && --depth === 0) return at + 1;
  }
  return code.length;
}

/** Just past the statement that starts at or after `from`. */
export function pastStatement(code: string, from: number): number {
  const head = /\s*(?:(\{)|(for|while|if|switch)\s*\()/y;
  head.lastIndex = from;
  const [, block, keyword] = head.exec(code) ?? [];
  if (block) return pastBracket(code, head.lastIndex - 1);
  if (keyword) {
    const end = pastStatement(code, pastBracket(code, head.lastIndex - 1));
    const [other] = (keyword === "if" && /^\s*else\b/.exec(code.slice(end))) || [];
    return other ? pastStatement(code, end + other.length) : end;
  }
  let at = from;
  while (at < code.length && code[at] !== ";") at = "([{".includes(code.charAt(at)) ? pastBracket(code, at) : at + 1;
  return Math.min(at + 1, code.length);
}

/** The lines of the braces around the body of the function that is defined at `line`. */
export function bodyOf(source: string, line: number): { opens: number; closes: number } | undefined {
  const code = codeOnly(source);
  let at = offsetOfLine(code, line);
  while (at < code.length && code[at] !== "{") at = code[at] === "(" ? pastBracket(code, at) : at + 1;
  return at < code.length ? { opens: lineAt(code, at), closes: lineAt(code, pastBracket(code, at) - 1) } : undefined;
}

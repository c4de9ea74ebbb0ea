// Finds what an asm statement does that its constraints do not declare, with the edit that would declare it.

import { unique } from "../model/collections.js";
import { pastBracket } from "./c-text.js";
import { type Edit, insertion, partsOf, type Range } from "./edit.js";

export interface Omission {
  /** The statement's offset. */
  start: number;
  edits: Edit[];
  /** Completes "It passes with ". */
  mend: string;
  /** What the template shows. Absent if the edit is only a guess. */
  shows?: string;
}

interface Operand extends Range {
  constraint: string;
  /** Where the constraint's text starts. */
  quote: number;
  /** Where the bracket around its expression opens. */
  open: number;
  pattern: RegExp;
}

const STATEMENT = /\b(?:__asm__|__asm|asm)\b([\w\s]*)\(/g;
const USES_MEMORY = /[([]\s*%[a-z]?[\d[%]|\b(movs|stos|lods|scas|cmps)[bwlq]?\s*($|;)|\b(syscall|call|svc|bl)\b/m;
const IMPLIED: readonly [RegExp, string][] = [
  [/\bcpuid\b/, "ax bx cx dx"],
  [/\brdtscp\b|\bsyscall\b/, "cx"],
  [/\brdtsc|\b(i?div|mul)[wlq]?\s|\bi?mul[wlq]?\s[^,;\n]*$/m, "ax dx"],
  [/\bsyscall\b/, "r11"],
];
const BOUND_TO: Record<string, RegExp> = { ax: /[aA]/, bx: /b/, cx: /c/, dx: /[dA]/, si: /S/, di: /D/ };

/** `code` is `text` with blanks for its literals. */
export function omissionsIn(text: string, code: string): Omission[] {
  return [...code.matchAll(STATEMENT)].flatMap(({ index: start, 0: head, 1: qualifiers = "" }) => {
    const inside = { start: start + head.length, end: pastBracket(code, start + head.length - 1) - 1 };
    const sections = partsOf(code, inside, ":");
    const [first = inside, outputList, inputList, clobberList] = sections;
    if (!outputList) return [];
    const template = templateIn(text, first);
    const outputs = operandsOf(text, code, outputList, 0);
    const inputs = inputList ? operandsOf(text, code, inputList, outputs.length) : [];
    const clobbers = clobberList ? text.slice(clobberList.start, clobberList.end) : "";
    const clobbering = (names: string[]): Edit[] => {
      const list = names.map((name) => `"${name}"`).join();
      return clobberList && clobbers.includes('"')
        ? [insertion(clobberList.start, `${list},`)]
        : [insertion(clobberList?.start ?? inside.end, ":".repeat(Math.max(0, 4 - sections.length)) + list)];
    };
    const omissions: Omit<Omission, "start">[] = [];
    const operands = [...outputs, ...inputs];
    const isVolatile = /volatile|goto/.test(qualifiers) || outputs.length === 0;

    if (!isVolatile) {
      const shows =
        inputs.length === 0 && !/\$|#/.test(template) ? "has no input, so its result may be reused" : undefined;
      omissions.push({ edits: [insertion(inside.start - 1, " __volatile__ ")], mend: "volatile", shows });
    }
    if (!clobbers.includes('"memory"')) {
      const usesMemory = USES_MEMORY.test(template.replace(/\b(lea|prefetch)\w*[^;\n]*/g, ""));
      const isDeclared = operands.some(({ constraint }) => /^[=+&]*[moQ]$/.test(constraint));
      omissions.push({
        edits: [...(isVolatile ? [] : [insertion(inside.start - 1, " __volatile__ ")]), ...clobbering(["memory"])],
        mend: 'a "memory" clobber',
        shows: usesMemory && !isDeclared ? "uses memory that it does not declare" : undefined,
      });
    }
    const registers = registersWritten(template).filter(
      (name) =>
        !registersIn(clobbers).includes(name) && !operands.some(({ constraint }) => BOUND_TO[name]?.test(constraint)),
    );
    if (registers.length > 0) {
      const shows = `changes ${registers.join(" and ")} without saying so`;
      omissions.push({ edits: clobbering(registers), mend: "those registers as clobbers", shows });
    }
    const instructions = template.split(/[;\n]/);
    const isTarget = ({ pattern }: Operand, instruction: string): boolean =>
      !/^\s*(cmp[bwlq]?|test|bt[wlq]?|push|i?div|mul|out)\w?\s/.test(instruction) &&
      new RegExp(`(?:${pattern.source})\\s*$`).test(instruction);
    const early = outputs.filter((output) => {
      const written = instructions.findIndex((each) => isTarget(output, each));
      const later = instructions.slice(written + 1).join("\n");
      return (
        /^=[^&m]*$/.test(output.constraint) &&
        written >= 0 &&
        inputs.some((input) => !/\d/.test(input.constraint) && input.pattern.test(later))
      );
    });
    if (early.length > 0) {
      const edits = early.map(({ quote }) => insertion(quote + 1, "&"));
      omissions.push({ edits, mend: "& on that output", shows: "writes an output before it has read every input" });
    }
    const isStepped = ({ constraint }: Operand): boolean =>
      /[cSD]/.test(constraint) && /\b(rep\w*|loop)\b/.test(template);
    const changed = inputs.filter(
      (input) =>
        !/[\dm]/.test(input.constraint) && (isStepped(input) || instructions.some((each) => isTarget(input, each))),
    );
    if (changed.length > 0) omissions.push(withCopies(text, changed, { start, end: inside.end + 1 }));
    return omissions.map((omission) => ({ ...omission, start }));
  });
}

/** Gives the statement registers that nothing else uses. */
function withCopies(text: string, inputs: readonly Operand[], statement: Range): Omit<Omission, "start"> {
  const copies = inputs.map(
    ({ open, end }, at) => `__typeof__((${text.slice(open, end)}) + 0) optbisect_${at} = ${text.slice(open, end)};`,
  );
  const fresh = inputs.map(({ constraint }, at) => `__asm__ __volatile__("" : "+${constraint}"(optbisect_${at}));`);
  return {
    edits: [
      insertion(statement.start, `({ ${copies.join(" ")} ${fresh.join(" ")} `),
      ...inputs.map(({ open, end }, at) => ({ start: open, end, text: `(optbisect_${at})` })),
      insertion(statement.end, "; })"),
    ],
    mend: "a copy of that input",
    shows: "changes an operand that it declares as only an input",
  };
}

function operandsOf(text: string, code: string, list: Range, before: number): Operand[] {
  return partsOf(code, list, ",").flatMap((range, at) => {
    const open = code.indexOf("(", range.start);
    const head = /^(?:[^"]*\[\s*(\w+)\s*\])?[^"]*"([^"]*)"/d.exec(
      text.slice(range.start, range.end).replace(/^#.*/gm, (line) => " ".repeat(line.length)),
    );
    if (!head || open < 0 || open > range.end) return [];
    const [, name, constraint = ""] = head;
    const pattern = new RegExp(String.raw`%[a-z]?(?:${before + at}\b${name ? String.raw`|\[${name}\]` : ""})`);
    return { ...range, constraint, quote: range.start + (head.indices?.[2]?.[0] ?? 0), open, pattern };
  });
}

/** By the names that GCC gives them. */
function registersIn(text: string): string[] {
  return [...text.matchAll(/\b(?:[re]?([abcd])[xlh]|[re]?([sd]i)l?|(r\d+)[dwb]?|[xyz](mm\d+))\b/g)].map(
    ([, letter, index, numbered, vector]) => (letter ? `${letter}x` : (index ?? numbered ?? `x${vector}`)),
  );
}

function registersWritten(template: string): string[] {
  const named = [...template.matchAll(/%%(\w+)\s*(?=$|;)/gm)].flatMap(([, name = ""]) => registersIn(name));
  const implied = IMPLIED.flatMap(([pattern, names]) => (pattern.test(template) ? names.split(" ") : []));
  // One that is pushed or swapped is put back by hand.
  const saved = registersIn((template.match(/\b(push|xchg)[^;\n]*/g) ?? []).join(" "));
  return unique([...named, ...implied]).filter((name) => !saved.includes(name));
}

/** Each asm statement's offset, and the words of its template. */
export function wordsOfAssembly(text: string, code: string): { start: number; words: string[] }[] {
  return [...code.matchAll(STATEMENT)].map(({ index: start, 0: head }) => {
    const inside = { start: start + head.length, end: pastBracket(code, start + head.length - 1) - 1 };
    return { start, words: templateIn(text, partsOf(code, inside, ":")[0] ?? inside).match(/[\w.]+/g) ?? [] };
  });
}

function templateIn(text: string, { start, end }: Range): string {
  return [...text.slice(start, end).matchAll(/^#.*|"((?:\\.|[^"\\])*)"/gm)]
    .map(([, part = ""]) => part.replace(/\\n/g, "\n").replace(/\\t/g, " "))
    .join("");
}

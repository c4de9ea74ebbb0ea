// Cuts a function out of a compiler's dump, and gives its temporaries names that do not change from run to run.

import { diffLines } from "diff";
import { present, remember } from "../model/collections.js";

export type IrForm = "gimple" | "llvm" | "assembly";

const FUNCTIONS: Record<IrForm, RegExp> = {
  gimple: /^;; Function .*\(([^\s,]+), funcdef_no[^]*?^\}$/gm,
  llvm: /^define .*?@"?([^\s("]+)"?\([^]*?^\}$/gm,
  assembly: /^([A-Za-z_$][\w$.]*):[^]*?^\s*\.size\s+\1,.*/gm,
};

/** What changes without the code changing. */
const NOISE: Record<IrForm, RegExp> = {
  gimple: /^;;.*\n| \[(local )?count: \d+.*?\]|(?<=;) \[[\d.]+%\]| \[INV\]|^\s*# DEBUG.*\n|^Removing basic block.*\n/gm,
  llvm: /,? ![\w.]+ !\d+| #\d+| *; preds = .*|^.*(@llvm\.dbg\.|#dbg_).*\n/gm,
  assembly: /^\s*(\.cfi_|\.loc|\.file|\.size|\.L(VL|BB|BE|BI|VU|FB|FE|tmp|func)\d*[^\n]*:|#).*\n?|[ \t]+#.*/gm,
};

/** The numbers of blocks, values and variables that the compiler has made up, and addresses. */
const TEMPORARIES: Record<IrForm, RegExp> = {
  gimple:
    /(?<=<bb )\d+|(?<=[\w)]\()\d+(?=\)[,>])|(?<=\b[\w.$]*_)\d+\b(?! \()|(?<=\b[A-Za-z_][\w$]*\.)\d+|0x[\da-f]{8,}/g,
  llvm: /(?<=%)\d+\b|^\d+(?=:)|(?<=!)\d+\b/gm,
  assembly: /(?<=\.L[A-Z]*(\d+_)?)\d+\b/g,
};

/** The functions whose symbols are `wanted`, in the dump's order. */
export function functionsIn(dump: string, form: IrForm, wanted: (symbol: string) => boolean): string {
  const bodies = [...dump.matchAll(FUNCTIONS[form])].filter(([, symbol = ""]) => wanted(symbol));
  return bodies
    .map(
      ([body]) =>
        `${body
          .replace(NOISE[form], "")
          .replace(/\n{3,}/g, "\n\n")
          .trim()}\n`,
    )
    .join("\n");
}

/** `=`, `-` or `+` for each line of a diff of the two, which ignores the numbers of temporaries. */
function alignmentOf(before: string, after: string, form: IrForm): string {
  const [old = "", now = ""] = [before, after].map((text) => text.replace(TEMPORARIES[form], ""));
  return diffLines(old, now)
    .map(({ added, removed, count }) => (added ? "+" : removed ? "-" : "=").repeat(count))
    .join("");
}

/** Blocks, values and variables are numbered apart. */
function kindOf(line: string, at: number, form: IrForm): string {
  const mark = line.charAt(at - 1);
  return form === "gimple" ? (mark === "(" ? " " : mark) : mark === "!" ? mark : "";
}

/** Numbers the temporaries in order of first appearance. One on a line that stayed keeps its id, however it was renumbered. */
export function renumbered(before: string, after: string, form: IrForm): [string, string] {
  const keysOf = (line = ""): string[] =>
    [...line.matchAll(TEMPORARIES[form])].map(({ 0: number, index }) => kindOf(line, index, form) + number);
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const counts = new Map<string, number>();
  const rewrite = (lines: readonly string[], ids: Map<string, number>): string =>
    lines
      .map((line) => {
        const keys = keysOf(line);
        return line.replace(TEMPORARIES[form], (number) => {
          const key = keys.shift() ?? "";
          const kind = key.slice(0, -number.length);
          return String(remember(ids, key, () => present(counts.set(kind, (counts.get(kind) ?? 0) + 1).get(kind))));
        });
      })
      .join("\n");

  const [oldIds, newIds] = [new Map<string, number>(), new Map<string, number>()];
  const first = rewrite(oldLines, oldIds);
  const carried = new Set<string>();
  let [oldAt, newAt] = [0, 0];
  for (const mark of alignmentOf(before, after, form)) {
    const [oldKeys, newKeys] = mark === "=" ? [keysOf(oldLines[oldAt]), keysOf(newLines[newAt])] : [[], []];
    for (const [at, key] of newKeys.entries()) {
      const old = oldKeys[at];
      if (old === undefined || newIds.has(key) || carried.has(old)) continue;
      carried.add(old);
      newIds.set(key, present(oldIds.get(old)));
    }
    if (mark !== "+") oldAt++;
    if (mark !== "-") newAt++;
  }
  return [first, rewrite(newLines, newIds)];
}

import { unique } from "../../model/collections.js";
import { columnOf } from "../../model/position.js";
import { pastBracket } from "../../source/c-text.js";
import { type Edit, insertion, type Range } from "../../source/edit.js";
import { type Check, hint, isOpen, proof, type Result } from "../check.js";
import { Expanded, fewestThatCure } from "../edits.js";
import type { Subject } from "../subject.js";

const CALL = /\b(?:_|__sig|sig|__builtin_)?setjmp\s*\(/g;
const CHANGED =
  /(?<![\w.>]\s*)([A-Za-z_]\w*)\s*(?:\.[\w.\s]+)?(?:(?:[-+*/%|&^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--|[;{})]|\belse\b)\s*([A-Za-z_]\w*)/g;

/** After longjmp, a local variable that has changed since setjmp may hold either value. So the program must not care. */
export const setjmp: Check = {
  id: "setjmp",
  applies: isOpen(),
  async run(subject) {
    for (const source of await Expanded.of(subject)) {
      for (const { index: start, 0: head } of source.code.matchAll(CALL)) {
        const call = { start, end: pastBracket(source.code, start + head.length - 1) };
        const result = source.isInCulprit(start) ? await tryCall(subject, source, call) : undefined;
        if (result) return [result];
      }
    }
    return [];
  },
};

async function tryCall(subject: Subject, source: Expanded, call: Range): Promise<Result | undefined> {
  const { code, unit } = source;
  const { start, end } = functionAround(code, call.start);
  const before = code.slice(start, call.start);
  const items = unique(
    [...code.slice(call.end, end).matchAll(CHANGED)].map(([, left, right]) => left ?? right ?? ""),
  ).filter((name) => columnOf(before, name));
  const around = (first: string, last: string): Edit[] => [insertion(call.start, first), insertion(call.end, last)];
  // With its address known, a variable stays in memory. That changes no code for one that is static or volatile.
  const inMemory = (names: readonly string[]): Edit[] =>
    around(`(({ ${names.map((name) => `__asm__ __volatile__("" : : "r"(&${name}) : "memory");`).join(" ")} }), `, ")");
  const [name] =
    (await fewestThatCure(subject, {
      unit,
      items,
      change: (some) => source.with(inMemory(some)),
      what: "with some variables kept in memory",
    })) ?? [];
  if (
    !name ||
    (await subject.withUnit(
      unit,
      "with a barrier at setjmp",
      source.with(around('(({ __asm__ __volatile__("" ::: "memory"); }), ', ")")),
    )) === "pass"
  )
    return undefined;

  const copy = (to: string, from: string): string =>
    `__builtin_memcpy((void *)&${to}, (void *)&${from}, sizeof ${name});`;
  const restoring = around(
    `({ static char optbisect_old[sizeof ${name}]; ${copy("optbisect_old", name)} int optbisect_value = `,
    `; if (optbisect_value) ${copy(name, "optbisect_old")} optbisect_value; })`,
  );
  const fails = async (edits: Edit[], what: string): Promise<boolean> =>
    (await subject.withUnit(unit, what, source.with(edits, [["-O0"]]))) === "fail";
  const { at, place } = source.placeAt(start + (columnOf(before, name) ?? 1) - 1);
  const more = { at, mistake: "setjmp-local" } as const;
  return (await fails(restoring, `unoptimised, with ${name} as it was at setjmp`)) && !(await fails([], "unoptimised"))
    ? proof(
        "source",
        `It passes with ${name} kept in memory. Even unoptimised, it fails if the setjmp at ${source.placeAt(call.start).place} brings back its old value.`,
        more,
      )
    : hint("source", `It passes with ${name} at ${place} kept in memory across setjmp.`, more);
}

/** From the start of its head. A namespace or class has no round bracket there. */
function functionAround(code: string, offset: number): Range {
  let start = 0;
  for (const { index, 0: mark } of code.matchAll(/[;{}]/g)) {
    if (index < start) continue;
    const end = mark === "{" && code.slice(start, index).includes(")") ? pastBracket(code, index) : index + 1;
    if (end > offset) return { start, end };
    start = end;
  }
  return { start, end: code.length };
}

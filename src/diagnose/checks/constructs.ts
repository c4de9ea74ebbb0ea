// Clean checks do not show a compiler to be wrong: some faults escape every check, and another compiler may pass by luck.
// So the compiler is blamed only for code that holds none of the things behind such faults.

import { readFileSync } from "node:fs";
import { spanOf } from "../../locate/extent.js";
import { codeOnly } from "../../source/c-text.js";
import { type Check, clean, noAnswer } from "../check.js";
import type { Subject } from "../subject.js";
import { suspectsCompiler } from "../verdict.js";

/** Promises to the compiler, and sharing, that no sanitizer checks. */
const UNCHECKED =
  /\b(_*restrict_*|_*asm_*|\w*setjmp|sig(nal|action)|\w+_cast|union|volatile|_*[aA]tomic\w*|pthread_\w+|thread|omp|assume\w*|__builtin_(unreachable|assume\w*|constant_p|\w+_address)|noreturn|_Noreturn|__attribute__\s*\(\(\s*_*(pure|const|malloc|nonnull|aligned|returns_nonnull)|__OPTIMIZE__|NDEBUG|__FAST_MATH__)\b/;
const POINTER_CAST = /\(\s*(?!void\s*\*\s*\)\s*0)[\w\s:]+\*+\s*(const\s*)?\)\s*[\w(&]/;

export const constructs: Check = {
  id: "constructs",
  applies: (_, { evidence }) => suspectsCompiler(evidence),
  run(subject) {
    const unchecked = uncheckedIn(subject);
    if (!unchecked) return [clean("source")];
    return [
      noAnswer(
        "source",
        `The compiler may be wrong, but the source holds ${unchecked}, whose misuse no check would see.`,
      ),
    ];
  },
};

function uncheckedIn({ culprit, cwd }: Subject): string | undefined {
  for (const member of culprit.members) {
    const span = spanOf(member, cwd);
    if (!span) return "a function whose lines are not known";
    const text = readFileSync(span.file, "latin1");
    const word = UNCHECKED.exec(text.replace(/\/\/.*|\/\*[^]*?\*\//g, ""))?.[0];
    const lines = codeOnly(text).split("\n");
    if (word) return `\`${word}\``;
    if (POINTER_CAST.test((member.site.inlined ? lines : lines.slice(span.first - 1, span.last)).join("\n")))
      return "a pointer cast";
  }
  return undefined;
}

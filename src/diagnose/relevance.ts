// Working programs break rules without harm: they overflow in a hash, load words that are not aligned, pass a null pointer
// with a size of zero, and declare a dummy array with one element. So a sanitizer's report must be tied to the failure.

import { signalOf } from "../model/culprit.js";
import type { Details } from "../model/evidence.js";
import type { Option } from "../model/unit.js";
import { spelled } from "../system/shell.js";
import type { CheckReport } from "../toolchain/diagnosis/check-reports.js";
import { optionsFrom } from "../toolchain/options.js";
import { accepted } from "./flag-search.js";
import type { Subject } from "./subject.js";

/** A `possible` one decides only if no other check finds a mistake. An `unrelated` one comes with the reason. */
export type Relevance = "tied" | "possible" | { unrelated: string };

const WRAPPING = [["-fwrapv"]];
const KEEPING_NULL_TESTS = optionsFrom("-fno-delete-null-pointer-checks -fno-builtin");

export async function relevanceOf(
  subject: Subject,
  { mistake, message, by }: CheckReport,
  known: Details,
): Promise<Relevance> {
  const { remedy, hasOtherCode } = known;
  const crashes = signalOf(subject.culprit) !== undefined;
  const cures = async (options: readonly Option[]): Promise<boolean> =>
    (await subject.withOptions("check", await accepted(subject, options, "bad"))) === "pass";
  if (subject.culprit.isThreaded || remedy?.mistakes?.includes(mistake)) return "tied";
  if (remedy?.mistakes?.includes("short-circuit") && (mistake === "null-pointer" || mistake === "out-of-bounds"))
    return "tied";
  if (remedy?.points === "flags" && !crashes)
    return { unrelated: `${spelled(remedy.options)} explains the failure without it` };
  if (mistake === "signed-overflow" || message.startsWith("left shift of")) {
    const matters =
      (await subject.withOptions("check", WRAPPING)) !== "fail" ||
      (await subject.withOptions("check", WRAPPING, "good", "good, with -fwrapv")) !== "pass";
    return matters ? "tied" : { unrelated: "-fwrapv changes the result on neither side" };
  }
  if (hasOtherCode) return { unrelated: "the failure comes with other code than the check saw" };
  if (by === "memory" || (mistake === "misaligned" && crashes)) return "tied";
  if (/upper bound of 1$|type '.*\[1(:1)?\]'/.test(message))
    return { unrelated: "old code declares such an array with one element, and means any size" };
  if (mistake === "null-pointer") {
    if (await cures(KEEPING_NULL_TESTS)) return "tied";
    return crashes ? "possible" : { unrelated: "it also fails if the compiler keeps every test for null" };
  }
  if (mistake === "misaligned" && !(await cures(subject.diagnosis?.withoutVectors ?? [])))
    return { unrelated: "it also fails without vector instructions" };
  if (remedy?.mistakes && !crashes) return { unrelated: `${spelled(remedy.options)} excuses another kind of mistake` };
  return "possible";
}

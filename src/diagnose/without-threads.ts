// A parallel build that fails with one thread has no race. These checks look at what else the flag changes.

import { readFileSync } from "node:fs";
import { isCrash } from "../model/culprit.js";
import type { Env } from "../model/unit.js";
import { type Facts, spelled } from "./cause.js";
import type { Subject } from "./subject.js";

export const ONE_THREAD: Env = { OMP_NUM_THREADS: "1", OMP_MAX_ACTIVE_LEVELS: "0" };

export async function explainWithoutThreads(subject: Subject, facts: Facts): Promise<void> {
  const { lead, culprit } = subject;
  const failsWith = async (flag: string): Promise<boolean> =>
    (await subject.withOptions("check", [[flag]], "good", `good, with ${flag}`)) === "fail";
  const cures = async (...flags: string[]): Promise<boolean> => {
    for (const flag of flags)
      if (!facts.cure && (await subject.withOptions("cure", [[flag]])) === "pass") facts.cure = [[flag]];
    if (facts.cure) facts.evidence.push(`${spelled(facts.cure)} cures it.`);
    return facts.cure !== undefined;
  };

  if (lead.unit.language === "fortran" && (await failsWith("-frecursive"))) {
    facts.trigger = [["-frecursive"]];
    const overflows = isCrash(culprit.run) || /SIGSEGV|Segmentation fault/.test(readFileSync(culprit.run.log, "utf8"));
    facts.evidence.push(
      `The good flags fail with -frecursive, which OpenMP implies: large local arrays move to the stack${overflows ? " and overflow it" : ", and no longer keep their values between calls. They lack SAVE"}.`,
    );
    facts.fault = overflows ? "flags" : "source";
    await cures("-fmax-stack-var-size=65536", "-fno-automatic");
  } else if (await failsWith("-fopenmp-simd")) {
    facts.trigger = [["-fopenmp-simd"]];
    facts.evidence.push(
      "The good flags fail with -fopenmp-simd: look at `omp simd` loops, and at Fortran lines that start with !$.",
    );
    if (await cures("-fno-tree-loop-vectorize", "-fno-vectorize"))
      facts.evidence.push("A loop that is marked `simd` depends on its order.");
  } else if (await cures("-U_OPENMP")) {
    facts.evidence.push("The fault lies in code under #ifdef _OPENMP.");
  }
}

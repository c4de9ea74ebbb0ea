import { spelled } from "../../system/shell.js";
import { type Check, fact, hint } from "../check.js";

const SIMD = [["-fopenmp-simd"]];

/** OpenMP also makes the compiler believe `omp simd`. */
export const simd: Check = {
  id: "simd",
  applies: (_, { trigger }) => !trigger,
  async run(subject) {
    if ((await subject.withOptions("check", SIMD, "good", "good, with -fopenmp-simd")) !== "fail") return [];
    const text =
      "The good flags fail with -fopenmp-simd: look at `omp simd` loops, and at Fortran lines that start with !$.";
    const cure = await subject.firstCure([["-fno-tree-loop-vectorize"], ["-fno-vectorize"]]);
    const cured = cure && [
      fact(`${spelled(cure)} cures it.`, { cure }),
      hint("source", "A loop that is marked `simd` depends on its order.", { mistake: "loop-dependence" }),
    ];
    return [fact(text, { trigger: SIMD }), ...(cured ?? [])];
  },
};

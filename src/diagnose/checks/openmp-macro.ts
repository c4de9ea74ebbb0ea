import { type Check, fact, hint } from "../check.js";

export const openMpMacro: Check = {
  id: "OpenMP macro",
  applies: (_, { trigger }) => !trigger,
  async run(subject) {
    const cure = await subject.firstCure([["-U_OPENMP"]]);
    return cure
      ? [fact("-U_OPENMP cures it.", { cure }), hint("source", "The fault lies in code under #ifdef _OPENMP.")]
      : [];
  },
};

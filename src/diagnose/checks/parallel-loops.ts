import { parallelLoops } from "../../locate/regions.js";
import { type Check, fact } from "../check.js";

/** Lists the loops that the bad side runs in parallel. It costs no run. */
export const parallelLoopList: Check = {
  id: "parallel loops",
  run: async ({ session, units, region }) => [
    fact(undefined, { parallelLoops: await parallelLoops(session, units, region) }),
  ],
};

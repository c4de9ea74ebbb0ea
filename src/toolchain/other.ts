import { dmdDialect } from "./dmd-dialect.js";
import type { Family } from "./family.js";
import { gnuDialect } from "./gnu-dialect.js";

/** Any driver that is not recognised. It gets no option but the user's own and the output's name. */
export const other: Family = {
  name: "other",
  banner: /(?:)/,
  dialect: gnuDialect,
  listInputs: () => undefined,
  withoutLto: [],
  describe: "-v",
};

export const otherD: Family = {
  ...other,
  banner: /^DMD\d* D Compiler/m,
  dialect: dmdDialect,
  moduleFile: (module, file) => [`-mv=${module}=${file}`],
};

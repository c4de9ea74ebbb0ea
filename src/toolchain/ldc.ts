import { dmdDialect } from "./dmd-dialect.js";
import type { Family } from "./family.js";

export const ldc: Family = {
  name: "ldc",
  banner: /^LDC - the LLVM D compiler/m,
  dialect: dmdDialect,
  listInputs: (file) => [`-makedeps=${file}`],
  withoutLto: [],
  moduleFile: (module, file) => [`-mv=${module}=${file}`],
};

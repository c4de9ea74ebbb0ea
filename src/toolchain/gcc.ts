import type { Family } from "./family.js";
import { gnuDialect } from "./gnu-dialect.js";

/** gcc, g++, gfortran and gdc. */
export const gcc: Family = {
  name: "gcc",
  banner: /Free Software Foundation[^]*(copying conditions|GNU Fortran)/,
  dialect: gnuDialect,
  // gfortran lists its inputs only with the preprocessor on.
  listInputs: (file, language) => (language === "fortran" ? undefined : ["-MD", "-MF", file]),
  withoutLto: [["-fno-lto"]],
  pretendDirectory: (actual, directory) => [`-fdebug-prefix-map=${actual}=${directory}`],
  moduleFile: (module, file) => [`-fmodule-file=${module}=${file}`],
  backends: ["cc1", "cc1plus", "f951", "d21", "as"],
};

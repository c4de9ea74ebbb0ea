import type { Family } from "./family.js";
import { gnuDialect } from "./gnu-dialect.js";

export const clang: Family = {
  name: "clang",
  banner: /\bclang version /,
  dialect: gnuDialect,
  listInputs: (file, language) => (language === "fortran" ? undefined : ["-MD", "-MF", file]),
  withoutLto: [["-fno-lto"]],
  pretendDirectory: (actual, directory) => [`-fdebug-prefix-map=${actual}=${directory}`],
};

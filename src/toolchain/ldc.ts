import { ldcDiagnosis } from "./diagnosis/llvm.js";
import { spelling } from "./dialect.js";
import { dmdDialect } from "./dmd-dialect.js";
import type { Family } from "./family.js";

const SECTIONS = [["--function-sections"], ["--data-sections"]];

export const ldc: Family = {
  name: "ldc",
  diagnosis: ldcDiagnosis,
  banner: /^LDC - the LLVM D compiler/m,
  dialect: dmdDialect,
  listInputs: (file) => [`-makedeps=${file}`],
  withoutLto: [],
  moduleFile: (module, file) => [`-mv=${module}=${file}`],
  twins: {
    options: (isolation) => (isolation === "exact" ? SECTIONS : undefined),
    ir: {
      emit: [["--output-ll"]],
      unoptimised: [["--opt-bisect-limit=0"]],
      lower: ({ driver, options }, _, tool) => ({
        driver,
        options: [
          ...options.filter((option) => !/^--?(main|singleobj)$/.test(spelling(option))),
          ...SECTIONS,
          ["--singleobj"],
        ],
        bitcode: {
          assembler: tool("llvm-as"),
          source: { name: "nothing.d", text: "module nothing;\npragma(LDC_no_moduleinfo);\n" },
        },
      }),
    },
  },
};

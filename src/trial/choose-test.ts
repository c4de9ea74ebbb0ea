import type { Options } from "../config/schema.js";
import { flagOf } from "../config/schema.js";
import { InputError } from "../model/errors.js";
import { ExitTest } from "./exit-test.js";
import { OutputTest } from "./output-test.js";
import type { Test } from "./test.js";

const OUTPUT_OPTIONS = ["compareFile", "tolerance", "absTolerance", "ignore"] as const;

export function chooseTest(options: Options): Test {
  const forOutput = OUTPUT_OPTIONS.find((key) => [options[key] ?? []].flat().length > 0);
  if (options.compare === "exit" && forOutput) {
    throw new InputError(
      `${flagOf(forOutput)} has no effect with --compare exit`,
      "Use --compare output, or leave one of them out.",
    );
  }
  const compare = options.compare ?? (options.test === undefined || forOutput ? "output" : "exit");
  if (compare === "exit") return new ExitTest(options.test);
  return new OutputTest(options.test, options.compareFile ?? [], {
    ignore: (options.ignore ?? []).map((pattern) => new RegExp(pattern)),
    relative: options.tolerance,
    absolute: options.absTolerance,
  });
}

/** Whether the test is told where the mixed program is. */
export function takesProgram(test: string | undefined): boolean {
  return test === undefined || /(?<!\$)\{\}|OPTBISECT_EXE/.test(test);
}

// The steps in which a build runs a program that it has made itself, such as a table or parser generator.

import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { LinkStep } from "../model/link-step.js";
import type { OtherStep, Project } from "../project/project.js";
import { isFile } from "../store/file-hashes.js";
import { isHeader, languageOf } from "../toolchain/languages.js";

export interface GeneratorRun extends OtherStep {
  program: LinkStep;
}

export function generatorRuns({ links, otherSteps }: Project): GeneratorRun[] {
  const programs = new Map(
    links.flatMap((step) => (step.kind === "program" ? step.locations.map((path) => [path, step] as const) : [])),
  );
  const runs = otherSteps.flatMap((step): GeneratorRun[] => {
    const { directory, words, output } = step;
    // A program that a step only names, as for `objcopy`, counts if a source comes of it.
    const makesSource = languageOf(output) !== undefined || isHeader(output);
    const candidates = makesSource ? words : words.filter((_, at) => at === 0 || words[at - 1] === "--");
    const paths = candidates.map((word) => resolve(directory, word)).filter(isFile);
    const program = paths.map((path) => programs.get(realpathSync(path))).find(Boolean);
    // A step after a link may run the program itself.
    return program && !programs.has(realpathSync(output)) ? [{ ...step, program }] : [];
  });
  return [...new Map(runs.map((run) => [run.output, run])).values()];
}

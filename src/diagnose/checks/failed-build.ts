// For a culprit whose failure is that it does not compile or link.

import { readFileSync } from "node:fs";
import { unique } from "../../model/collections.js";
import { excerpt } from "../../model/wording.js";
import { isFile } from "../../store/file-hashes.js";
import { spelled } from "../../system/shell.js";
import { diagnostics, refusesDeclarations } from "../../toolchain/diagnosis/check-reports.js";
import { type Check, fact, proof } from "../check.js";
import { fewest, switchesOf } from "../flag-search.js";
import { linkTimeTypes } from "./link-time-types.js";

const CRASH =
  /internal compiler error: .*|LLVM ERROR: .*|(?:frontend|linker) command failed (?:due to signal|with exit code 1[3-9]\d)/;

/** No source may make a compiler crash. */
export const compilerCrash: Check = {
  id: "compiler crash",
  run({ culprit: { run } }) {
    const log = isFile(run.log) ? readFileSync(run.log, "utf8") : (run.output ?? "");
    const [said] = CRASH.exec(log) ?? [];
    // A compiler that was killed may only have run out of memory.
    return said && !/Killed|out of memory/i.test(log)
      ? [proof("compiler", `The compiler crashes: ${excerpt(said, 160).replace(/\.$/, "")}.`)]
      : [];
  },
};

/** Under `-Werror`, the link's own warnings stop it. */
export const refusedDeclarations: Check = {
  ...linkTimeTypes,
  applies: ({ culprit }) => refusesDeclarations(culprit.run.output),
};

export const lineOfTheError: Check = {
  id: "line of the error",
  run({ culprit, files }) {
    const likeliest = files.first(diagnostics(culprit.run.output ?? "", "(?:fatal |internal compiler )?error"));
    return likeliest ? [fact(undefined, { likeliest })] : [];
  },
};

/** Here a refusal is the failure, and no reason to leave a flag out. */
export const cureOfTheBuild: Check = {
  id: "cure",
  async run(subject) {
    const warnings = [...(subject.culprit.run.output ?? "").matchAll(/\[-Werror(?:=|,-W)([\w+-]+)/g)];
    const lenient = unique(warnings.map(([, name = ""]) => `-Wno-error=${name}`)).map((word) => [word]);
    if (
      lenient.length > 0 &&
      subject.culprit.run.unbuilt === "compile" &&
      (await subject.withOptions("cure", lenient)) === "pass"
    )
      return [
        fact(`It is only a warning that -Werror makes fatal, and ${spelled(lenient)} cures it.`, { cure: lenient }),
      ];
    const { undoings } = await switchesOf(subject);
    const found = await fewest(undoings, async (some) =>
      (await subject.withOptions("flag", some)) === "pass" ? "fail" : "pass",
    );
    return found ? [fact(`${spelled(found)} cures it.`, { cure: found })] : [];
  },
};

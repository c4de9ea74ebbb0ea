import { readFileSync } from "node:fs";
import type { Mistake } from "../../model/mistakes.js";
import type { Option } from "../../model/unit.js";
import { excerpt } from "../../model/wording.js";
import { isFile } from "../../store/file-hashes.js";
import { spelling } from "../../toolchain/dialect.js";
import { levelOf, levelRank } from "../../toolchain/options.js";
import { type Check, hint, proof } from "../check.js";

/** What a library prints before it aborts, the mistake, and the options that switch its check on. */
const ABORTS: readonly [RegExp, Mistake, RegExp][] = [
  [
    /\*\*\* (?!stack smashing).*\*\*\*: .*terminated|\*\*\* (?:invalid|%n) .*\*\*\*/,
    "failed-check",
    /_FORTIFY_SOURCE|^-fhardened/,
  ],
  [
    /^\S*\/c\+\+\/.*(Assertion '.*' failed|assertion .* failed.*)|^Error: attempt to .*/m,
    "failed-check",
    /_GLIBCXX_(ASSERTIONS|DEBUG)|_LIBCPP_|^-fhardened/,
  ],
  [/\*\*\* stack smashing detected \*\*\*/, "out-of-bounds", /(?!)/],
];

/** A check that only the bad side has. If both have it, wrong code may be what trips it. It costs no run. */
export const libraryAbort: Check = {
  id: "library abort",
  run({ culprit, commands: { good, bad }, files }, { crash }) {
    const output = isFile(culprit.run.log) ? readFileSync(culprit.run.log, "utf8") : (culprit.run.output ?? "");
    return ABORTS.flatMap(([pattern, mistake, switches]) => {
      const [whole, message = whole] = pattern.exec(output) ?? [];
      if (!message) return [];
      // glibc fortifies only optimised code.
      const settingOf = (options: readonly Option[]): string =>
        switches.source.includes("FORTIFY") && levelRank(levelOf(options)) === levelRank(["-O0"])
          ? ""
          : options
              .map(spelling)
              .filter((word) => switches.test(word))
              .join();
      const at = files.first(crash?.frames.map(({ position }) => position) ?? []);
      const isNew = settingOf(bad.options) !== settingOf(good.options);
      return (isNew ? proof : hint)(
        "source",
        `The library's own check says: ${excerpt(message, 160).replace(/\.$/, "")}.`,
        { at, mistake },
      );
    });
  },
};

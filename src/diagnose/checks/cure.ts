import type { Remedy } from "../../model/evidence.js";
import type { Option } from "../../model/unit.js";
import { spelled } from "../../system/shell.js";
import { onlyIn, platformRemedies, relaxesArithmetic, remedyOf } from "../../toolchain/diagnosis/remedies.js";
import { type Check, clean, fact, hint, proof, type Result } from "../check.js";
import { accepted, fewest, inverted, switchesOf } from "../flag-search.js";

/** That the flags permit a change is proved by taking the permission back. That the code breaks a rule is not. */
function curedBy(options: readonly Option[], remedy: Remedy | undefined, text: string): Result {
  const shows = { cure: options, remedy };
  if (!remedy) return fact(text, shows);
  const more = { shows, suggests: remedy.meaning };
  if (remedy.points === "flags") return proof("flags", text, more);
  return hint("source", text, { ...more, mistake: remedy.mistakes?.[0], refutedBy: remedy.checkedBy });
}

/** Tries the flags that explain, then those that undo the difference between the sides, then any other. */
export const cure: Check = {
  id: "cure",
  applies: (_, known) => !known.cure,
  async run(subject) {
    const { good, bad } = subject.commands;
    const arithmetic =
      bad.options.some(relaxesArithmetic) ||
      onlyIn(bad.options, good.options).some(([name = ""]) => name.startsWith("-m"));
    const { language } = subject.lead.unit;
    const remedies = [
      ...platformRemedies(bad.options, language),
      ...(subject.diagnosis?.remedies(language, arithmetic) ?? []),
    ];
    for (const remedy of remedies) {
      if ((await subject.withOptions("cure", remedy.options)) === "pass")
        return [curedBy(remedy.options, remedy, `${spelled(remedy.options)} cures it.`)];
    }

    const { undoings, others } = await switchesOf(subject);
    for (const options of [undoings, [...remedies.flatMap((remedy) => remedy.options), ...undoings, ...others]]) {
      const found = await fewest(await accepted(subject, options, "bad"), async (some) =>
        inverted(await subject.withOptions("flag", some)),
      );
      if (!found || (await subject.withOptions("cure", found)) !== "pass") continue;
      const remedy =
        remedies.find((each) => found.some((option) => each.options.includes(option))) ?? remedyOf(found, language);
      const unexplained =
        remedies.length > 0 && !remedy
          ? [clean("source", "No flag that would explain it, by excusing a mistake, cures it.")]
          : [];
      return [...unexplained, curedBy(found, remedy, `${spelled(found)} cures it.`)];
    }
    return [];
  },
};

/** When no documented flag cures it, GCC can still switch off the guilty pass. */
export const cureByPass: Check = {
  id: "cure by pass",
  applies: (_, known) => !known.cure,
  async run(subject, { pass }) {
    if (!pass?.off || (await subject.withOptions("cure", pass.off)) !== "pass")
      return [fact("No flag that was tried cures it.")];
    return [fact(`${spelled(pass.off)} cures it.`, { cure: pass.off })];
  },
};

import { type Check, hint, isOpen } from "../check.js";
import { Expanded } from "../edits.js";

/** A macro can give the sides different code, and the checks see only that of the good side. */
export const otherCode: Check = {
  id: "other code",
  applies: (subject, known) =>
    subject.commands.good.driver.join() === subject.commands.bad.driver.join() && isOpen()(subject, known),
  async run(subject) {
    for (const bad of await Expanded.of(subject)) {
      const good = await Expanded.ofUnit(subject, bad.unit, "good");
      const at = good && bad.firstDifference(good);
      if (!at || (await subject.withUnit(bad.unit, "with the good side's macros", good.with([]))) !== "pass") continue;
      const text = `The sides' macros select different code at ${subject.placeOf(at)}, and the bad flags pass with the good side's.`;
      return [hint("source", text, { at, shows: { hasOtherCode: true } })];
    }
    return [];
  },
};

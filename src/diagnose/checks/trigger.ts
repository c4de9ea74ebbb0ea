import type { Verdict } from "../../model/run.js";
import type { Option } from "../../model/unit.js";
import { spelled } from "../../system/shell.js";
import { relaxesArithmetic } from "../../toolchain/diagnosis/remedies.js";
import { spelling } from "../../toolchain/dialect.js";
import { levelOf, levelRank } from "../../toolchain/options.js";
import { type Check, fact, proof } from "../check.js";
import { accepted, fewest, switchesOf } from "../flag-search.js";
import { briefly } from "../subject.js";

/** The fewest single options that make the good side fail. */
export const trigger: Check = {
  id: "trigger",
  applies: ({ isWhole, commands: { good, bad } }, known) =>
    !known.trigger && isWhole && good.driver.join() === bad.driver.join(),
  async run(subject, { cure = [], pass }) {
    if (subject.session.plan.keepLto && (await subject.session.plan.differsOnlyInLto())) return [];
    const [from, to] = [levelOf(subject.commands.good.options), levelOf(subject.commands.bad.options)];
    // Below -O1 most switches do nothing.
    const floor: Option[] =
      levelRank(from) < levelRank(["-O1"]) && levelRank(to) >= levelRank(["-O1"]) ? [["-O1"]] : [];
    const verdictOf = (some: readonly Option[]): Promise<Verdict> =>
      subject.withOptions("flag", [...floor, ...some], "good", `good, with ${briefly([...floor, ...some])}`);
    const atFloor = floor.length > 0 ? await verdictOf([]) : "pass";
    if (atFloor !== "pass") return atFloor === "fail" ? [fact("It fails from -O1 on.")] : [];

    const triggers = await accepted(subject, (await switchesOf(subject, floor)).triggers, "good");
    // The cure's opposite, or the switch of the guilty pass, often spares the search.
    const names = [
      ...cure.map((option) => spelling(option).replace(/^-[fm](no-)?|=.*/g, "")),
      pass?.name.replace(/^e(?=vrp|sra)|\d+$/g, ""),
    ];
    const likely = triggers.filter((option) =>
      names.some((name) => name && spelling(option).replace(/=.*/, "").endsWith(name)),
    );
    const found = (await fewest(likely, verdictOf)) ?? (await fewest(triggers, verdictOf));
    if (!found)
      return to && spelling(to) !== spelling(from ?? [])
        ? [fact(`Only ${spelling(to)} itself brings it about, and no single options do.`)]
        : [];
    const shows = { trigger: [...floor, ...found] };
    const text = `The good flags fail with ${spelled(shows.trigger)} added.`;
    return [shows.trigger.every(relaxesArithmetic) ? proof("flags", text, { shows }) : fact(text, shows)];
  },
};

import type { Verdict } from "../../model/run.js";
import type { Option } from "../../model/unit.js";
import { type Check, clean, noAnswer, proof } from "../check.js";
import { isProved } from "../verdict.js";

/** Whether the unoptimised culprit behaves differently when its local variables start with other values. */
export const unsetVariables: Check = {
  id: "unset variables",
  applies: (_, { evidence }) => !isProved(evidence),
  async run(subject) {
    const initialisers =
      subject.commands.good.toolchain.family.diagnosis?.initialisers(subject.lead.unit.language) ?? [];
    if (initialisers.length === 0) return [];
    const verdictOf = (added: Option[]): Promise<Verdict> =>
      subject.withOptions(
        "check",
        [...subject.unoptimised, ...added],
        "good",
        `unoptimised${added[0] ? `, with ${added[0][0]}` : ""}`,
      );
    const verdicts = new Map<Verdict, Option>();
    for (const initialiser of initialisers) verdicts.set(await verdictOf([initialiser]), initialiser);
    const failing = verdicts.get("fail");
    if (failing && (verdicts.has("pass") || (await verdictOf([])) === "pass"))
      return [
        proof(
          "source",
          `Even unoptimised, the result changes with ${failing[0]}: a local variable is read before it is set.`,
        ),
      ];
    if (failing || !verdicts.has("pass")) return [noAnswer("source", undefined)];
    return [clean("source", "Filling its local variables with other values changes nothing.")];
  },
};

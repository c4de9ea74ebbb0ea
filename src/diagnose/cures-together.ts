import { unique } from "../model/collections.js";
import type { Mix, Recipe } from "../model/mix.js";
import type { Option, Unit } from "../model/unit.js";
import { unitsOf, withRecipes } from "../model/culprit.js";
import { experiment, type Lab, passesFor } from "../session/lab.js";
import type { Case } from "./diagnose.js";

/** Each cure was tested with only its culprit bad. This tests them as the user would ship them, with everything bad. */
export async function tryCuresTogether(lab: Lab, everything: Mix, cases: readonly Case[]): Promise<void> {
  const isAllOfIt =
    cases.length === 1 &&
    cases[0] &&
    unitsOf(cases[0].culprit).length === everything.objects.size &&
    cases[0].culprit.mix.link === everything.link;
  if (cases.length === 0 || isAllOfIt || cases.some(({ facts }) => !facts?.cure)) return;
  const curesOf = (some: readonly Case[]): Option[] => some.flatMap(({ facts }) => facts?.cure ?? []);
  const cured = unique(cases.flatMap(({ culprit }) => unitsOf(culprit))).map((unit): [Unit, Recipe] => [
    unit,
    {
      kind: "compile",
      side: "bad",
      change: { added: curesOf(cases.filter(({ culprit }) => unitsOf(culprit).includes(unit))) },
    },
  ]);
  const mix = {
    ...withRecipes(everything, cured),
    linkOptions: curesOf(cases.filter(({ culprit }) => culprit.members.length === 0)),
  };
  const passes = Math.max(...cases.map(({ culprit }) => passesFor(lab, culprit)));
  const { verdict, ending } = await experiment(
    lab,
    mix,
    { step: "cure", mix: "everything bad, with the cures" },
    passes,
  );
  if (verdict !== "pass")
    lab.note(
      `Each cure makes its own culprit pass, but with everything bad and all cures in place the test does not (${ending}).`,
    );
}

import { allEnded, present } from "../../model/collections.js";
import { type Culprit, signalOf, unitsOf } from "../../model/culprit.js";
import type { Unit } from "../../model/unit.js";
import { listed } from "../../model/wording.js";
import type { Session } from "../../session/session.js";
import { refusesDeclarations } from "../../toolchain/diagnosis/check-reports.js";
import { findNames } from "../lto/find-names.js";
import { type FunctionResult, searchFunctions } from "./function-search.js";
import { type FunctionItem, functionSpace, type Mixer } from "./mixer.js";
import { type Attempt, Mixers } from "./mixers.js";
import { refine } from "./refine.js";

/** The flags that make mixing safe can hide a failure, so there are several ways, the most telling first. */
const ATTEMPTS: readonly Attempt[] = ["open", "exact", "split", "pieces"];

/** Narrows a culprit of files to functions. If no way of mixing them can be trusted, the culprit stands, with a note. */
export async function findFunctions(session: Session, culprit: Culprit): Promise<Culprit[]> {
  const units = unitsOf(culprit);
  // Functions are mixed in objects, and under link-time optimisation in the link.
  const { unbuilt } = culprit.run;
  if (units.length === 0 || unbuilt === "compile" || (unbuilt && !session.plan.keepLto)) return [culprit];
  const fileOf = ({ source }: Unit): string => session.shown(source);
  const files = listed(units.map(fileOf));
  if (session.plan.keepLto) {
    // The link compares declarations, whatever the functions do.
    if (refusesDeclarations(culprit.run.output)) return [culprit];
    const found = await findNames(session, culprit);
    if (typeof found === "string") session.note(`No function is named in ${files}: ${found}.`);
    return [typeof found === "string" ? culprit : found];
  }
  const mixers = new Mixers(session, session.options.functionMethod ?? "auto");
  let problem: string | undefined;
  const tried = new Set<Mixer>();

  for (const attempt of ATTEMPTS) {
    session.working(`function: compiling ${files}`);
    const chosen = (await allEnded(units.map((unit) => mixers.of(unit, attempt)))).flatMap((mixer) => mixer ?? []);
    if (chosen.every((mixer) => tried.has(mixer))) continue;
    for (const mixer of chosen) tried.add(mixer);

    const search = (items: readonly FunctionItem[]): Promise<FunctionResult> =>
      searchFunctions(session, culprit, functionSpace(culprit.mix, chosen, items));
    const [differing, all] = [chosen.flatMap((mixer) => mixer.differing), chosen.flatMap((mixer) => mixer.all)];
    let result = await search(differing);
    // Unwind tables are not compared, so a function that looks the same may not be.
    if (!result.groups && result.hidden && attempt === "exact" && all.length > differing.length)
      result = await search(all);
    if (!result.groups) {
      problem ??= result.problem;
      continue;
    }

    const held = culprit.members.filter(({ unit }) => !chosen.some((mixer) => mixer.unit === unit));
    for (const { unit } of held) session.note(`No function is named in ${fileOf(unit)}: ${mixers.refusalOf(unit)}.`);
    if (!result.complete && !session.options.first)
      session.note(`It is not known whether the other functions of ${files} pass.`);
    const culprits = await refine(session, culprit, result.groups, held, (unit) => mixers.edited(unit, "split"));
    const odd = culprits.find((each) => !signalOf(each) !== !signalOf(culprit));
    if (odd && culprits.length === 1)
      session.note(
        `With only the culprit bad, the failure is ${odd.run.ending}; with all of ${files} bad, it is ${culprit.run.ending}. They may be different faults.`,
      );
    return culprits;
  }
  session.note(`No function is named in ${files}: ${problem ?? mixers.refusalOf(present(units[0]))}.`);
  return [culprit];
}

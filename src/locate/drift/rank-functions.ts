import { type Culprit, unitsOf } from "../../model/culprit.js";
import type { Recipe } from "../../model/mix.js";
import type { Session } from "../../session/session.js";
import { withoutSuffix } from "../../toolchain/symbol-names.js";
import { functionSpace, itemName, type Mixer } from "../functions/mixer.js";
import { type Attempt, Mixers } from "../functions/mixers.js";
import { differenceIn, type Goal, SpaceSizes } from "./sizes.js";

/** Without inlining, other multiplications would be fused, so that way is not among these. */
const ATTEMPTS: readonly Attempt[] = ["open", "exact", "pieces"];
/** A way of mixing that loses most of the file's difference shows another program. */
const LEAST_SHARE = 0.1;

export interface RankedFunctions {
  culprits: Culprit[];
  /** For the file, with all but these culprits bad. */
  without(culprits: readonly Culprit[]): Recipe;
}

/** The largest functions of a culprit that is one file. Nothing, with a note, if the file must stand for them. */
export async function rankFunctions(session: Session, file: Culprit, goal: Goal): Promise<RankedFunctions | undefined> {
  const [unit] = unitsOf(file);
  if (!unit) return undefined;
  const name = session.shown(unit.source);
  const mixers = new Mixers(session, session.options.functionMethod ?? "auto");
  const tried = new Set<Mixer>();
  let problem = session.plan.keepLto ? "link-time optimisation makes the code only at the link" : undefined;
  for (const attempt of problem ? [] : ATTEMPTS) {
    session.working(`function: compiling ${name}`);
    const mixer = await mixers.of(unit, attempt);
    if (!mixer || tried.has(mixer)) continue;
    tried.add(mixer);
    const result = await rankIn(session, file, mixer, goal);
    if (typeof result !== "string") return result;
    problem ??= result;
  }
  session.note(`No function is named in ${name}: ${problem ?? mixers.refusalOf(unit)}.`);
  return undefined;
}

/** A string says why this way of mixing gives no answer. */
async function rankIn(session: Session, file: Culprit, mixer: Mixer, goal: Goal): Promise<RankedFunctions | string> {
  const { differing, unit } = mixer;
  const space = functionSpace(file.mix, [mixer], differing);
  const sizes = new SpaceSizes(session, "function", space, itemName);
  const whole = await sizes.runOf(differing);
  if (!((differenceIn(whole)?.relative ?? 0) >= LEAST_SHARE * (file.run.deviation ?? 0)))
    return "the difference changes when it is built for mixing functions";
  if ((await sizes.runOf([])).verdict !== "pass") return "built for mixing functions, the good side differs too";

  const running = differing.filter(({ key }) =>
    mixer.symbolsOf(key).some((symbol) => !session.unused.symbols?.has(withoutSuffix(symbol))),
  );
  const isEnough = running.length < differing.length - 1 && (await sizes.runOf(running)).signature === whole.signature;
  const { ranked, failing, end } = await sizes.rank(isEnough ? running : differing, goal);
  if (ranked.length === 0 && end !== "unsure")
    return end === "even" ? "the difference is spread evenly over many" : "none moves the results by itself";
  const name = session.shown(unit.source);
  if (end === "unsure") session.note(`The runs ran out in ${name}, so a function that moves more may remain.`);
  for (const item of failing)
    session.note(`${itemName(item)}() in ${name} is not ranked, since more than numbers change with it alone.`);

  const keys = new Map<Culprit, string>();
  for (const item of ranked) {
    const [member, run] = [await mixer.memberOf(item), await sizes.runOf([item])];
    keys.set({ ...file, members: [member], mix: space.mix([item]), run }, item.key);
  }
  return {
    culprits: keys.size > 0 ? [...keys.keys()] : [file],
    without: (culprits) =>
      culprits.includes(file)
        ? { kind: "compile", side: "good" }
        : mixer.recipe(
            differing.map(({ key }) => key).filter((key) => !culprits.some((each) => keys.get(each) === key)),
          ),
  };
}

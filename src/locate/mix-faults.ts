// Two objects that disagree, on a layout or on whether a local variable is static, make a mix fail although neither side
// does. Such a fault cannot be all that is wrong, so it shows as one culprit among several. A true culprit also
// matters in the build in which everything is bad, where nothing disagrees.

import { basename } from "node:path";
import type { Builder } from "../build/builder.js";
import type { Differences } from "../build/differences.js";
import { present } from "../model/collections.js";
import { type Culprit, unitsOf, withDebugInformation, withRecipes } from "../model/culprit.js";
import type { Mix, Recipe } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import { listed } from "../model/wording.js";
import { experiment, type Lab, passesFor } from "../session/lab.js";
import { onlyIn } from "../toolchain/diagnosis/remedies.js";
import { changesLayout } from "../toolchain/options.js";
import { holdsRegion, serialRun, withParallel } from "./regions.js";

const MOST_SUBSETS = 30;

export interface Sifted {
  kept: Culprit[];
  dropped: Culprit[];
}

export async function sidesMayDisagree({ plan }: Builder, { units, modules }: Differences): Promise<boolean> {
  for (const unit of units) {
    const [good, bad] = [(await plan.compile(unit, "good")).options, (await plan.compile(unit, "bad")).options];
    if ([...onlyIn(good, bad), ...onlyIn(bad, good)].some(changesLayout)) return true;
  }
  return modules.length > 0;
}

/** Keeps the culprits whose own regions make the whole bad build fail. Nothing if threads are not what it fails by. */
export async function siftByThreads(
  lab: Lab,
  everything: Mix,
  culprits: readonly Culprit[],
): Promise<Sifted | undefined> {
  const passes = Math.max(...culprits.map((culprit) => passesFor(lab, culprit)));
  const base = withDebugInformation(everything, culprits.flatMap(unitsOf));
  const { run, regions } = await serialRun(lab, base, passes);
  if (run.verdict !== "pass") return undefined;
  const kept: Culprit[] = [];
  for (const culprit of culprits) {
    const own = regions.filter((region) =>
      culprit.members.some((member) => holdsRegion(member, region, lab.builder.plan.cwd)),
    );
    const about = { step: "loop", mix: `everything bad, with threads only in ${nameOf(culprit)}` };
    if (own.length > 0 && (await experiment(lab, withParallel(base, own), about, passes)).verdict === "fail")
      kept.push(culprit);
  }
  return kept.length === 0 ? undefined : { kept, dropped: culprits.filter((culprit) => !kept.includes(culprit)) };
}

/** Keeps the fewest culprits without which the whole bad build passes. */
export async function siftByNeed(lab: Lab, everything: Mix, culprits: readonly Culprit[]): Promise<Sifted> {
  const passes = Math.max(...culprits.map((culprit) => passesFor(lab, culprit)));
  // Grows while it is read, so the smaller subsets come first.
  const subsets = culprits.map((_, at) => [at]);
  for (const [tried, subset] of subsets.entries()) {
    if (tried === MOST_SUBSETS || subset.length === culprits.length) break;
    const kept = subset.map((at) => present(culprits[at]));
    const good = kept.flatMap(unitsOf).map((unit): [Unit, Recipe] => [unit, { kind: "compile", side: "good" }]);
    const mix: Mix = {
      ...withRecipes(everything, good),
      ...(kept.some(({ mix }) => mix.link === "bad") && { link: "good" }),
    };
    const run = await experiment(
      lab,
      mix,
      { step: "check", mix: `everything bad but ${listed(kept.map(nameOf))}` },
      passes,
    );
    if (run.verdict === "pass") return { kept, dropped: culprits.filter((culprit) => !kept.includes(culprit)) };
    for (let next = present(subset.at(-1)) + 1; next < culprits.length; next++) subsets.push([...subset, next]);
  }
  return { kept: [...culprits], dropped: [] };
}

const nameOf = ({ members }: Culprit): string =>
  members.map(({ unit, site }) => site.function ?? basename(unit.source)).join(" + ") || "the link";

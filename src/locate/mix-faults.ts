// Two objects that disagree, on a layout or on whether a local variable is static, make a mix fail although neither side
// does. Such a fault cannot be all that is wrong, so it shows as one finding among several. A true finding also
// matters in the build in which everything is bad, where nothing disagrees.

import { basename } from "node:path";
import { Builder } from "../build/builder.js";
import { present } from "../model/collections.js";
import type { Mix, Recipe } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import { listed } from "../model/wording.js";
import { onlyIn } from "../toolchain/diagnosis/remedies.js";
import { changesLayout } from "../toolchain/options.js";
import type { Differences } from "../build/differences.js";
import { type Finding, unitsOf, withDebugInformation, withRecipes } from "../model/culprit.js";
import { experiment, type Lab, passesFor } from "../session/lab.js";
import { holdsRegion, serialRun, withParallel } from "./regions.js";

const MOST_SUBSETS = 30;

export interface Sifted {
  kept: Finding[];
  dropped: Finding[];
}

export async function sidesMayDisagree({ plan }: Builder, { units, modules }: Differences): Promise<boolean> {
  for (const unit of units) {
    const [good, bad] = [(await plan.compile(unit, "good")).options, (await plan.compile(unit, "bad")).options];
    if ([...onlyIn(good, bad), ...onlyIn(bad, good)].some(changesLayout)) return true;
  }
  return modules.length > 0;
}

/** Keeps the findings whose own regions make the whole bad build fail. Nothing if threads are not what it fails by. */
export async function siftByThreads(
  lab: Lab,
  everything: Mix,
  findings: readonly Finding[],
): Promise<Sifted | undefined> {
  const passes = Math.max(...findings.map((finding) => passesFor(lab, finding)));
  const base = withDebugInformation(everything, findings.flatMap(unitsOf));
  const { run, regions } = await serialRun(lab, base, passes);
  if (run.verdict !== "pass") return undefined;
  const kept: Finding[] = [];
  for (const finding of findings) {
    const own = regions.filter((region) =>
      finding.parts.some((part) => holdsRegion(part, region, lab.builder.plan.cwd)),
    );
    const about = { step: "loop", mix: `everything bad, with threads only in ${nameOf(finding)}` };
    if (own.length > 0 && (await experiment(lab, withParallel(base, own), about, passes)).verdict === "fail")
      kept.push(finding);
  }
  return kept.length === 0 ? undefined : { kept, dropped: findings.filter((finding) => !kept.includes(finding)) };
}

/** Keeps the fewest findings without which the whole bad build passes. */
export async function siftByNeed(lab: Lab, everything: Mix, findings: readonly Finding[]): Promise<Sifted> {
  const passes = Math.max(...findings.map((finding) => passesFor(lab, finding)));
  // Grows while it is read, so the smaller subsets come first.
  const subsets = findings.map((_, at) => [at]);
  for (const [tried, subset] of subsets.entries()) {
    if (tried === MOST_SUBSETS || subset.length === findings.length) break;
    const kept = subset.map((at) => present(findings[at]));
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
    if (run.verdict === "pass") return { kept, dropped: findings.filter((finding) => !kept.includes(finding)) };
    for (let next = present(subset.at(-1)) + 1; next < findings.length; next++) subsets.push([...subset, next]);
  }
  return { kept: [...findings], dropped: [] };
}

const nameOf = ({ parts }: Finding): string =>
  parts.map(({ unit, site }) => site.function ?? basename(unit.source)).join(" + ") || "the link";

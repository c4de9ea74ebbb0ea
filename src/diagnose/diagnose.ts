// From a function to why it fails. The steps that decide the verdict come first, so that a search that is stopped, or
// runs out of its budget, keeps what matters most.

import { isDeepStrictEqual } from "node:util";
import type { LinkGraph } from "../build/link/graph.js";
import { crashFrames } from "../locate/places.js";
import { findRegions, parallelLoops } from "../locate/regions.js";
import { present } from "../model/collections.js";
import { type Culprit, isCrash, unitsOf, withDebugInformation, withRecipes } from "../model/culprit.js";
import { OutOfRuns } from "../model/errors.js";
import type { Mix, Recipe } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import { count } from "../model/wording.js";
import { experiment, type Lab, passesFor } from "../session/lab.js";
import type { Facts } from "./cause.js";
import { runChecks } from "./checks.js";
import { cureByPass, findCure, findTrigger } from "./flags.js";
import { explainLink } from "./link-cause.js";
import { findPass } from "./passes.js";
import { compilesAlike } from "./repeatability.js";
import { askOtherCompilers } from "./second-opinion.js";
import { Subject } from "./subject.js";
import { explainWithThreads } from "./with-threads.js";
import { explainWithoutThreads, ONE_THREAD } from "./without-threads.js";
import { annotateSource, serialiseInSource } from "./workaround.js";

const RUNS = { repeatable: 80, flaky: 240 };

/** A culprit, and what is known of its cause so far. */
export interface Case {
  culprit: Culprit;
  facts?: Facts;
}

export interface Surroundings {
  graph: LinkGraph;
  /** The culprit of files that this one came from, if no other culprit lies in them. */
  files?: Culprit;
}

/** `onCases` gets the cases as soon as they exist, and their facts then grow. One function may hold several guilty loops. */
export async function findCause(
  lab: Lab,
  culprit: Culprit,
  surroundings: Surroundings,
  onCases: (cases: Case[]) => void,
): Promise<void> {
  const facts: Facts = { evidence: [] };
  let cases = [{ culprit, facts }];
  onCases(cases);
  const runs = lab.options.causeRuns ?? RUNS[culprit.counts.passes > 0 ? "flaky" : "repeatable"];

  const investigate = async (): Promise<void> => {
    if (culprit.members.length === 0) return explainLink(lab, culprit, surroundings.graph, facts);
    const subject = await Subject.open(lab, culprit, surroundings.files?.mix ?? (await exactMix(lab, culprit)));
    if (!culprit.isThreaded) return explainOptimisation(subject, facts);

    const about = { step: "check", mix: "with one thread" };
    const { verdict } = await experiment(lab, { ...culprit.mix, runEnv: ONE_THREAD }, about, subject.passes);
    if (verdict !== "pass") {
      facts.evidence.push(
        verdict === "fail"
          ? "It fails with one thread too, so this is no race."
          : "The test cannot tell with one thread.",
      );
      await explainWithoutThreads(subject, facts);
      return facts.fault ? undefined : explainOptimisation(subject, facts);
    }
    facts.evidence.push("It passes with one thread.");
    const guilty = (await findRegions(lab, culprit)).map((each): typeof each & { facts: Facts } => ({
      ...each,
      facts: { evidence: [...facts.evidence] },
    }));
    onCases((cases = guilty));
    for (const { culprit: narrowed, region, facts: own } of guilty) {
      own.parallelLoops = await parallelLoops(lab, subject.units, region);
      if (region)
        own.evidence.push(
          `It fails with only the region at line ${region.line} parallel${guilty.length === 1 && !lab.options.first ? ", and passes with only that one serial" : ""}.`,
        );
      const inRegion = await Subject.open(lab, narrowed, subject.base);
      await explainWithThreads(inRegion, own, region);
      if (region && !own.cure && guilty.length === 1) await serialiseInSource(inRegion, own, region);
    }
  };

  try {
    await lab.trials.bench.history.within(
      runs,
      `The search for its cause stopped after ${count(runs, "run")}. --cause-runs raises that.`,
      investigate,
    );
  } catch (error) {
    if (!(error instanceof OutOfRuns)) throw error;
    for (const each of cases) each.facts.evidence.push(error.message);
  }
}

async function explainOptimisation(subject: Subject, facts: Facts): Promise<void> {
  const isRepeatable = await compilesAlike(subject, facts);
  if (subject.culprit.frames ?? isCrash(subject.culprit.run)) await traceCrash(subject, facts);
  if (!facts.cure) await findCure(subject, facts);
  await runChecks(subject, facts);
  // LLVM numbers the passes of a twin that goes through its IR otherwise.
  const recipe = subject.base.objects.get(subject.lead.unit.id);
  const hasOwnPasses =
    recipe?.kind !== "splice" || recipe.isolation === "exact" || !subject.commands.bad.toolchain.family.twins?.ir;
  if (isRepeatable && hasOwnPasses) await findPass(subject, facts);
  await cureByPass(subject, facts);
  await askOtherCompilers(subject, facts);
  await annotateSource(subject, facts);
  if (!facts.trigger) await findTrigger(subject, facts);
}

/** The backtrace of this culprit's own crash, with lines. */
async function traceCrash({ lab, base, units }: Subject, facts: Facts): Promise<void> {
  const mix: Mix = { ...withDebugInformation(base, units), watch: { kind: "crash" } };
  const run = await experiment(lab, mix, { step: "check", mix: "with debug information" }, 1);
  [facts.frames] = await crashFrames(lab.trials, mix, run);
}

/** For a culprit that shares its file: its functions alone, under the user's own flags if they still fail that way. */
async function exactMix(lab: Lab, culprit: Culprit): Promise<Mix> {
  const recipes = unitsOf(culprit).map((unit): [Unit, Recipe] => {
    const recipe = present(culprit.mix.objects.get(unit.id));
    return [unit, recipe.kind === "splice" ? { ...recipe, isolation: "exact" } : recipe];
  });
  const { family } = (await lab.builder.plan.compile(present(recipes[0])[0], "bad")).toolchain;
  const mix = withRecipes(culprit.mix, recipes);
  if (!family.twins?.ir || isDeepStrictEqual(mix, culprit.mix)) return culprit.mix;
  const run = await experiment(
    lab,
    mix,
    { step: "check", mix: "its functions with exactly the bad flags" },
    passesFor(lab, culprit),
  );
  return run.verdict === "fail" ? mix : culprit.mix;
}

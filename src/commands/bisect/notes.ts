// What a reader must know about the build and the runs to weigh an answer.
import type { Plan } from "../../build/plan.js";
import type { Options } from "../../config/schema.js";
import { unique } from "../../model/collections.js";
import { DEFAULT_CONFIDENCE, rateRuledOut } from "../../model/odds.js";
import { shownPath } from "../../model/paths.js";
import type { Unit } from "../../model/unit.js";
import { count, listed, percent, times } from "../../model/wording.js";
import type { Found } from "../../search/search.js";
import { OutputTest } from "../../trial/judges/output.js";
import type { Test } from "../../trial/judges/test.js";
import type { Round } from "./rounds.js";

const NEEDS_LTO =
  "The failure needs LTO: without -flto the bad build passes. It was kept, and the link inlines across files, so the fault may lie in code that a culprit only takes in.";
const NEEDS_WHOLE =
  "Compiled one source at a time, the D code lost the failure or did not link. So a unit is a whole command here, named by its first source.";
const COPIES =
  "There was no private view. The mixed libraries were found through LD_LIBRARY_PATH; one that is opened by its path, and any other program, was your own.";

const MPI =
  "The private view exists only on the node that starts the test. MPI ranks on other nodes would run your own programs: write {} for the program in --test.";

export function ruledOutNote(subject: string, passes: number, confidence = DEFAULT_CONFIDENCE): string {
  return `${subject} rules out, with ${percent(confidence)} confidence, a failure in ${percent(rateRuledOut(passes, confidence))} of runs or more.`;
}

export function unfinishedNote(reason: string, smallest: readonly string[] | undefined): string {
  return smallest
    ? `${reason}\nThe smallest unexplained mix that was seen to fail has ${count(smallest.length, "file")} bad: ${listed(smallest, 20)}.`
    : reason;
}

export function searchNotes<Item>(
  result: Found<Item>,
  nameOf: (item: Item) => string,
  { first, confidence }: Options,
): string[] {
  const { unfinished, restPasses, setAside, monotone, closingPasses } = result;
  return [
    unfinished && `There may be more culprits. ${unfinishedNote(unfinished.reason, unfinished.smallest?.map(nameOf))}`,
    first && "The search stopped at the first culprit, as --first asks. There may be more.",
    !first &&
      !unfinished &&
      !restPasses &&
      "The test cannot tell whether the rest passes, so there may be more culprits.",
    restPasses &&
      closingPasses &&
      `The failure comes and goes. The rest passed ${times(closingPasses)}. ${ruledOutNote("That", closingPasses, confidence)}`,
    setAside.length > 0 && `The test cannot tell when ${listed(setAside.map(nameOf))} is bad, so that stayed good.`,
    !monotone &&
      "One bad file can hide another's fault here, so delta debugging was used, and a hidden culprit may remain.",
  ].filter((note) => typeof note === "string");
}

export function roundNotes({ mode, prepared, answer, suite }: Round): string[] {
  const { builder, scope, differences, trials } = prepared;
  const found = answer.outcome === "found";
  const leftOut = suite?.leftOut ?? [];
  return [
    found && mode.keepLto && NEEDS_LTO,
    found && mode.whole && NEEDS_WHOLE,
    leftOut.length > 0 &&
      `Left out, since ${leftOut.length === 1 ? "it fails" : "they fail"} in the good build too: ${listed(leftOut, 12)}.`,
    trials.bench.sandbox.kind === "copies" && scope.graph.steps.some(({ kind }) => kind === "library") && COPIES,
    trials.bench.runner.setting.launcher &&
      !trials.bench.test.takesProgram &&
      trials.bench.test.mentions.some((text) => /\b(mpirun|mpiexec|srun)\b/.test(text)) &&
      MPI,
    ...planNotes(builder.plan, scope.graph.units),
    // A sole culprit without which the bad build passes is no fault of mixing.
    ...(found && !(answer.culprits.length === 1 && answer.restPasses) ? moduleNotes(differences.modules) : []),
  ].filter((note) => typeof note === "string");
}

export function planNotes(plan: Plan, units: readonly Unit[]): string[] {
  const files = (chosen: readonly Unit[]): string[] => unique(chosen.map(({ source }) => shownPath(source, plan.cwd)));
  const held = files(units.filter((unit) => plan.held.has(unit) && plan.suspects.has(unit)));
  const notes: string[] = [];
  if (held.length > 0) {
    notes.push(
      `The build holds ${count(held.length, "file")} below its usual level, and so did both sides: ${listed(held, 12)}. --all-units overrides this.`,
    );
  }
  if (plan.usesLto && !plan.keepLto)
    notes.push("Link-time optimisation was turned off on both sides, so that each object holds its own code.");
  return notes;
}

function moduleNotes(modules: readonly string[]): string[] {
  if (modules.length === 0) return [];
  return [
    `The sides write different Fortran module files (${listed(unique(modules))}). If they lay out data differently, a mix can fail where neither side does.`,
  ];
}

/** A program that only printed its usage has shown nothing, so say what ran. */
export function cleanNotes(test: Test, passes: number, ownTest: boolean, confidence = DEFAULT_CONFIDENCE): string[] {
  const printed = test instanceof OutputTest ? ` Like the good build, it printed ${test.printed}.` : "";
  const ran =
    passes > 0
      ? `The bad build was tested ${times(passes)}, by running ${test.description}.${printed}\n${ruledOutNote("That", passes, confidence)}`
      : "Both sides make the same code, so only the good build was run.";
  return ownTest || passes === 0
    ? [ran]
    : [ran, 'If that does not reach the failure, give a command that does: --test "{} <arguments>"'];
}

// What a reader must know about the runs of the search for files.

import type { Options } from "../config/schema.js";
import { DEFAULT_CONFIDENCE, rateRuledOut } from "../model/odds.js";
import { count, listed, percent, times } from "../model/wording.js";
import type { Found } from "../search/search.js";
import { OutputTest } from "../trial/judges/output.js";
import type { Test } from "../trial/judges/test.js";

function ruledOutNote(subject: string, passes: number, confidence = DEFAULT_CONFIDENCE): string {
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
  { first, confidence, tolerance, absTolerance }: Options,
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
    restPasses &&
      Boolean(tolerance || absTolerance) &&
      "Under a tolerance, differences can cancel, so another file may exceed it by itself. `optbisect drift` looks for that.",
    setAside.length > 0 && `The test cannot tell when ${listed(setAside.map(nameOf))} is bad, so that stayed good.`,
    !monotone &&
      "One bad file can hide another's fault here, so delta debugging was used, and a hidden culprit may remain.",
  ].filter((note) => typeof note === "string");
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

// Which pins can go. A pass without a pin shows that only if every test counts, and one of them runs the pin's file.
import { scopeOf } from "../../build/link/scope.js";
import { isPinOf } from "../../build/pin-options.js";
import { unreachedUnits } from "../../locate/guesses.js";
import { allEnded } from "../../model/collections.js";
import { inputsOf, type LinkStep } from "../../model/link-step.js";
import type { Pin } from "../../model/pin.js";
import type { SignoffRecord } from "../../model/record.js";
import { stepsRun } from "../../session/audit.js";
import type { Session } from "../../session/session.js";
import type { FilesUsed } from "../../trial/instruments/files-used.js";
import { SuiteTest } from "../../trial/judges/suite.js";
import type { Release } from "./release.js";

export interface Coverage {
  /** The sources in the programs that the test runs, or else names, to which something there refers. */
  tested: Set<string>;
  /** Those to which nothing there refers, and that no library or other program holds. */
  unused: Set<string>;
}

export async function coverageOf(
  { builder, scope: { graph }, test, options, plan }: Session,
  seen: FilesUsed | undefined,
): Promise<Coverage> {
  const run = seen ? stepsRun(graph.steps, seen) : [];
  const tested = run.some(({ kind }) => kind === "program")
    ? graph.needs(run)
    : graph.programs.some(({ locations }) => locations.length > 0)
      ? scopeOf(graph, test, options.target, plan.cwd).graph
      : graph;
  const unreached = await unreachedUnits(builder, tested);
  const sourcesIn = (steps: readonly LinkStep[]): string[] =>
    steps.flatMap(inputsOf).flatMap((input) => graph.unitsOf(input).map(({ source }) => source));
  const programs = new Set(tested.programs);
  const reached = new Set(tested.units.filter((unit) => !unreached.has(unit)).map(({ source }) => source));
  const elsewhere = new Set(sourcesIn(graph.steps.filter((step) => !programs.has(step))));
  return {
    tested: reached,
    unused: new Set(sourcesIn([...programs]).filter((source) => !reached.has(source) && !elsewhere.has(source))),
  };
}

/** `pins` are those of a candidate that has passed. */
export async function unneededPins(
  release: Release,
  pins: readonly Pin[],
  badPasses: boolean,
  seen: FilesUsed | undefined,
): Promise<Pick<SignoffRecord, "stalePins"> & { unjudged: Pin[] }> {
  const { plan, test } = release.session;
  if (pins.length === 0 || (test instanceof SuiteTest && test.leftOut.size + test.skipped.size > 0))
    return { stalePins: [], unjudged: [...pins] };
  const { tested, unused } = await coverageOf(release.session, seen);
  const judged = new Set([...tested, ...unused]);
  // A file that the build has moved to the good side is there on both sides, and cannot be tried without its pin.
  const canBeTried = async (pin: Pin): Promise<boolean> => {
    const units = plan.units.filter((unit) => isPinOf(pin, unit, plan.cwd));
    if (units.some((unit) => !plan.suspects.has(unit) || !judged.has(unit.source))) return false;
    return !pin.goodSide || (await allEnded(units.map((unit) => plan.differsIn(unit)))).every(Boolean);
  };
  const unjudged: Pin[] = [];
  let needed = pins;
  for (const pin of pins) {
    const others = needed.filter((other) => other !== pin);
    if (!(await canBeTried(pin))) unjudged.push(pin);
    else if (badPasses || (others.length > 0 && (await release.passes(others, "fewer pins")))) needed = others;
  }
  return {
    stalePins: pins.filter((pin) => !needed.includes(pin)).map((pin) => ({ pin, why: "not needed" })),
    unjudged,
  };
}

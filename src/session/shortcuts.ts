// A failing test runs little of a program, and the user has built all of it. So only the units that run are compiled,
// and the others stay as they were built. That may cost time, never the answer: a search that does not find its culprits
// this way starts again with every unit.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Builder } from "../build/builder.js";
import { secondsToCompile } from "../build/built-objects.js";
import { unitsOfFrames } from "../build/frame-units.js";
import { hashWithout } from "../elf/code-fingerprint.js";
import { allEnded } from "../model/collections.js";
import { unlessRefused } from "../model/errors.js";
import { GOOD_MIX, type Mix, withRecipes } from "../model/mix.js";
import type { Crash } from "../model/position.js";
import type { Side, Unit } from "../model/unit.js";
import { count, figure, listed, onSide } from "../model/wording.js";
import { statusOf } from "../store/file-hashes.js";
import { removeTree } from "../store/remove-tree.js";
import { backtraces } from "../trial/instruments/backtrace.js";
import { type Coverage, coverage } from "../trial/instruments/coverage.js";
import type { Instrument } from "../trial/instruments/instrument.js";
import { SuiteTest } from "../trial/judges/suite.js";
import { type Mode, Restart, widened, withoutBuilt } from "./mode.js";
import { FunctionMap } from "./running-units.js";
import type { Session } from "./session.js";

/** With less to save, a traced run is not worth its time. */
const LEAST = { units: 6, seconds: 4 };
/** The program as built may hang, and waiting longer than the compiles would take saves nothing. */
const LEAST_SECONDS_TO_TRACE = 2;
const FIRST_ANSWER = { leastUnits: 8, mostTried: 3 };

export interface Narrowed {
  mode: Mode;
  idleSymbols?: ReadonlySet<string>;
}

const isAll = async ({ builder }: Session, units: readonly Unit[], side: Side): Promise<boolean> =>
  (await allEnded(units.map((unit) => builder.compiler.isBuiltOn(unit, side)))).every(Boolean);

/** What tracing could save, in seconds. Nothing if that is too little. */
export async function secondsAtStake({ compiler, plan }: Builder, units: readonly Unit[]): Promise<number | undefined> {
  const built = [...(await compiler.idleAmong(units))].filter((unit) => plan.suspects.has(unit));
  const seconds = built.reduce((sum, { object }) => sum + secondsToCompile({ bytes: statusOf(object)?.size ?? 0 }), 0);
  return built.length >= LEAST.units || (built.length > 1 && seconds >= LEAST.seconds)
    ? Math.max(seconds, LEAST_SECONDS_TO_TRACE)
    : undefined;
}

async function traced<T>(
  session: Session,
  mix: Mix,
  run: (instrument: Instrument<Coverage>) => Promise<T>,
): Promise<[FunctionMap, T]> {
  const { builder, scope } = session;
  const map = await FunctionMap.of(builder, scope.graph, mix);
  const folders: string[] = [];
  const folder = (): string => folders[folders.push(builder.scratch.folder()) - 1] ?? "";
  try {
    return [map, await run(coverage(map.watched, folder))];
  } finally {
    folders.forEach(removeTree);
  }
}

/**
 * Traces the test in a session that has every unit as built. A build at the bad flags also shows which tests of a suite
 * fail. With `mayChooseTests` the result is then a mode with only those, which is still to be traced.
 */
export async function narrow(session: Session, seconds: number, mayChooseTests: boolean): Promise<Narrowed> {
  const { mode, scope, test, emit } = session;
  const [map, { run, seen }] = await traced(session, GOOD_MIX, (instrument) =>
    session.watch(GOOD_MIX, instrument, { step: "coverage", mix: "as built, traced" }, seconds),
  );
  if (!seen?.entered.length) {
    emit({ type: "done", text: "the test could not be traced, so every unit is searched" });
    return { mode: { ...mode, running: undefined, isWide: true } };
  }
  const used = map.unitsUsed(seen);
  const running = scope.graph.units.filter((unit) => used.has(unit));
  const isBad = await isAll(session, running, "bad");
  if (isBad && mayChooseTests && test instanceof SuiteTest) {
    const tests =
      run.tests?.filter((name) => !test.suite.cases.some((each) => each.name === name && each.isUnbuilt)) ?? [];
    if (tests.length > 0 && tests.length < test.suite.cases.length)
      return { mode: { ...mode, tests, running: undefined } };
  }
  const crash = seen.crashes.find(({ signal }) => signal);
  if (isBad && crash && running.length >= FIRST_ANSWER.leastUnits)
    await tellFirstAnswer(session, running, crash, seconds);
  return { mode: { ...mode, running: running.map(({ id }) => id) }, idleSymbols: map.idleSymbols(seen) };
}

/** A confirmed answer needs the good side of every unit that runs. This one needs only those of the backtrace. */
async function tellFirstAnswer(
  session: Session,
  running: readonly Unit[],
  { frames }: Crash,
  seconds: number,
): Promise<void> {
  const suspects = running.filter((unit) => session.plan.suspects.has(unit));
  for (const unit of (await unitsOfFrames(session.builder, suspects, frames)).slice(0, FIRST_ANSWER.mostTried)) {
    const file = session.shown(unit.source);
    const mix = withRecipes(GOOD_MIX, [[unit, { kind: "compile", side: "good", change: {} }]]);
    const { run, seen } = await session.watch(
      mix,
      backtraces,
      { step: "coverage", mix: `as built, but ${file} good` },
      seconds,
    );
    if (run.termination?.kind !== "exit" || seen?.length !== 0) continue;
    const text = `first answer: the crash goes away with only ${file} ${onSide(session.plan.sides.good.name)}; still to be confirmed`;
    return session.emit({ type: "done", text });
  }
}

/** A mix that a sentence of the report rests on. It holds only if the units that it runs are on `side`. */
export interface Claim {
  mix: Mix;
  side: Side;
  name: string;
}

const MOST_ADDITIONS = 2;

/** Asks for a new session if one of these mixes runs units that were left as built, which the traced build did not. */
export async function withUnitsMissed(session: Session, claims: readonly Claim[]): Promise<Restart | undefined> {
  const { mode, history, plan, unused } = session;
  const idle = unused.units.filter((unit) => plan.suspects.has(unit));
  for (const { mix, side, name } of mode.running ? claims : []) {
    if (history.runsLeft === 0 || (await isAll(session, idle, side))) continue;
    const purpose = { step: "coverage", mix: `${name}, traced` };
    const [map, { seen }] = await traced(session, mix, (instrument) => session.observe(mix, instrument, purpose));
    if (!seen?.entered.length) return widened(mode, `with ${name}, the test could not be traced`);
    const used = map.unitsUsed(seen);
    const missed = idle.filter((unit) => used.has(unit));
    if (missed.length === 0) continue;
    const why = `with ${name}, the test also uses ${listed(
      missed.map(({ source }) => session.shown(source)),
      3,
    )}`;
    const { running = [], additions = 0 } = mode;
    if (additions === MOST_ADDITIONS) return widened(mode, why);
    const wider = { ...mode, running: [...running, ...missed.map(({ id }) => id)], additions: additions + 1 };
    return new Restart(wider, `${why}; starting again with ${missed.length === 1 ? "that" : "those"}`);
  }
  return undefined;
}

/** A build at the bad flags stops at its failure, and the good one goes on. */
export const GOOD_CLAIM: Claim = { mix: GOOD_MIX, side: "good", name: "everything good" };

/** Dates can mislead, so no unit is blamed for an object of the user's that its command does not make now. */
export async function withoutStaleObjects(session: Session, units: readonly Unit[]): Promise<Restart | undefined> {
  const { compiler } = session.builder;
  const isStale = async (unit: Unit, side: Side): Promise<boolean> => {
    if (!(await compiler.isBuiltOn(unit, side))) return false;
    const [own, fresh] = [await compiler.object(unit, side), await unlessRefused(compiler.variant(unit, side, {}))];
    if (!fresh || own.fingerprint === fresh.fingerprint) return !fresh;
    if (unit.language !== "fortran") return true;
    // A Fortran compile here names its source by the whole path, and that goes into the program's messages.
    const [a, b] = [own, fresh].map(({ path }) => hashWithout(readFileSync(path), basename(unit.source)));
    return a === undefined || a !== b;
  };
  const all = await allEnded(
    units.map(async (unit) => ((await isStale(unit, "bad")) || (await isStale(unit, "good")) ? unit : [])),
  );
  const [stale] = all.flat();
  return stale && withoutBuilt(session.mode, `${session.shown(stale.object)} is not what its command makes now`);
}

/** The bad build's own trace has shown what its culprits run. */
export const isIdleBad = (session: Session): Promise<boolean> => isAll(session, session.unused.units, "bad");

export const idleNote = ({ unused: { units: idle }, scope }: Session): string =>
  `${figure(idle.length)} of ${count(scope.graph.units.length, "unit")} stayed as you built ${idle.length === 1 ? "it" : "them"}, since the test does not run ${idle.length === 1 ? "its" : "their"} code. --exhaustive searches every unit.`;

import { resolve } from "node:path";
import { searchOptionsIn, type SignoffOptions } from "../../config/schema.js";
import { inconclusive } from "../../locate/answer.js";
import { failureRates } from "../../locate/failure-rates.js";
import { FlakyGoodBuild, Inconclusive, InputError, OutOfRuns } from "../../model/errors.js";
import { type Pin, pinName } from "../../model/pin.js";
import type { SignoffRecord } from "../../model/record.js";
import type { Report } from "../../model/report.js";
import { count, listed } from "../../model/wording.js";
import { traceTest } from "../../session/audit.js";
import type { SessionFactory } from "../../session/factory.js";
import { type Control, runJob } from "../../session/job.js";
import type { Mode } from "../../session/mode.js";
import type { Session } from "../../session/session.js";
import { Bisection } from "../bisect/bisection.js";
import { DOUBTED } from "../bisect/file-search.js";
import { interruptedReport } from "../interrupted.js";
import { exhibitsOf, reportWriter, requireWritable } from "../report-files.js";
import { choosePins } from "./choose-pins.js";
import { readPins, writePins } from "./pins-file.js";
import { type Outcome, recordOf, withoutWorkPaths } from "./record.js";
import { Release } from "./release.js";

const MOST_SEARCHES = 10;

/** Says whether the bad side may be released, and what must be held back if not. It has no journal: every run is new. */
export function signoff(given: SignoffOptions, control: Control = {}): Promise<SignoffRecord> {
  const givenPins = given.pins === undefined ? [] : readPins(given.pins);
  const writeReports = reportWriter(given.report);
  const job = async (sessions: SessionFactory): Promise<SignoffRecord> => {
    const { project, cwd, emit } = sessions;
    if (given.writePins !== undefined) requireWritable(given.writePins);

    const sources = new Set(project.units.map(({ source }) => source));
    const gone = givenPins.filter(({ file }) => file !== undefined && !sources.has(resolve(cwd, file)));
    const start: Outcome = {
      verdict: "unsafe",
      pins: givenPins.filter((pin) => !gone.includes(pin)),
      stalePins: gone.map((pin) => ({ pin, why: "file is gone" })),
      reports: [],
    };

    const { plan } = sessions.builder({});
    await plan.requireDifference();
    const mode: Mode = { everyProgram: true, keepLto: plan.usesLto, whole: project.wholeUnits !== undefined };
    const tested = await sessions.restarting(mode, async (session) => {
      const release = new Release(session, given.repeat);
      try {
        await release.testGood();
        const badPasses = await release.passes([], "bad");
        if (badPasses) await session.requireMixToRun();
        emit({ type: "done", text: `the good build passes, and the bad build ${badPasses ? "does too" : "fails"}` });
        return { release, badPasses };
      } catch (error) {
        return { release, trouble: await troubleOf(session, error) };
      }
    });
    const { release } = tested;
    const outcome = tested.trouble
      ? { ...start, trouble: tested.trouble }
      : await decide(sessions, release, tested.badPasses, start);

    const full = await recordOf(sessions, release, outcome);
    const [edited] = sessions.compileRunner.hashes.changed;
    if (edited)
      throw new InputError(
        `${edited} changed during the sign-off`,
        "Run the same command again once the edit is done.",
      );
    if (given.writePins !== undefined && !outcome.trouble) {
      const stale = outcome.stalePins.map(({ pin }) => pin);
      const fragment = writePins(
        sessions,
        given.writePins,
        outcome.pins.filter((pin) => !stale.includes(pin)),
      );
      emit({ type: "done", text: `wrote ${given.writePins} and ${fragment}` });
    }
    emit({ type: "done", text: `each run's log is in ${sessions.logs}` });
    const record = withoutWorkPaths(full);
    writeReports(record, exhibitsOf(full));
    return record;
  };
  return runJob(searchOptionsIn(given), control, (sessions) =>
    job(sessions).catch((error: unknown) => {
      if (sessions.signal.aborted) writeReports(interruptedReport(sessions), new Map());
      throw error;
    }),
  );
}

/** Why no verdict can be reached. Any other error is thrown on. */
async function troubleOf(session: Session, error: unknown): Promise<Outcome["trouble"] & object> {
  if (!(error instanceof Inconclusive || error instanceof OutOfRuns)) throw error;
  const { reason, rates } =
    error instanceof FlakyGoodBuild ? await failureRates(session, error) : inconclusive(error.message);
  return { reason, rates };
}

async function decide(
  sessions: SessionFactory,
  release: Release,
  badPasses: boolean,
  start: Outcome,
): Promise<Outcome> {
  let { pins } = start;
  const reports: Report[] = [];
  const candidatePasses = async (): Promise<boolean> => {
    const passes = await release.passes(pins, "candidate");
    sessions.emit({
      type: "done",
      text: `the candidate with ${count(pins.length, "pin")} ${passes ? "passes" : "fails"}`,
    });
    return passes;
  };
  try {
    const passes = pins.length === 0 ? badPasses : await candidatePasses();
    if (passes && sessions.hasDoubts(release.session, await traceTest(release.session))) throw new Inconclusive(DOUBTED);
    if (passes)
      return {
        ...start,
        verdict: "safe",
        stalePins: [...start.stalePins, ...(await unneeded(release, pins, badPasses))],
      };
    for (let searches = 0; searches < MOST_SEARCHES; searches++) {
      const suite = release.suiteAfter(pins.length > 0 ? "candidate" : "bad");
      const bisection = new Bisection(sessions);
      const { postdated } = release.session.mode;
      await bisection.findFiles({ pins, postdated, tests: suite?.regressing.length ? suite.regressing : undefined }, suite);
      await bisection.deepen();
      const report = await bisection.report();
      if (report.outcome !== "found")
        throw new Inconclusive(
          report.reason ??
            "The release build failed, but the search could not make it fail again.\nRaise --repeat to see how rare that is.",
        );
      reports.push(report);
      const next = await choosePins(
        sessions.builder({ ...bisection.session.mode, pins: [] }),
        pins,
        bisection.culprits,
      );
      if (!next) break;
      pins = next;
      if (await candidatePasses()) return { ...start, pins, reports };
    }
    throw new Inconclusive(
      `No pins were found with which the build passes. The last tried were on ${listed(pins.map(pinName), 12)}.`,
    );
  } catch (error) {
    return { ...start, pins, reports, trouble: await troubleOf(release.session, error) };
  }
}

async function unneeded(release: Release, pins: readonly Pin[], badPasses: boolean): Promise<Outcome["stalePins"]> {
  let needed = pins;
  for (const pin of pins) {
    const others = needed.filter((other) => other !== pin);
    if (badPasses || (others.length > 0 && (await release.passes(others, "fewer pins")))) needed = others;
  }
  return pins.filter((pin) => !needed.includes(pin)).map((pin) => ({ pin, why: "not needed" }));
}

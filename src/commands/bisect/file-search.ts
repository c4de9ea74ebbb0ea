import { leftOutNote, requireMissingToLink } from "../../build/link/failing-part.js";
import { type Answer, inconclusive } from "../../locate/answer.js";
import { failureRates } from "../../locate/failure-rates.js";
import { findFiles, type Later } from "../../locate/files.js";
import { unique } from "../../model/collections.js";
import { nameOfCulprit, unitsOf } from "../../model/culprit.js";
import { FlakyGoodBuild, Inconclusive, OutOfRuns } from "../../model/errors.js";
import { badMix } from "../../model/mix.js";
import type { SuiteSummary } from "../../model/report.js";
import { SIDES } from "../../model/unit.js";
import { count, listed } from "../../model/wording.js";
import { traceTest } from "../../session/audit.js";
import type { SessionFactory } from "../../session/factory.js";
import { firstMode, type Mode, Restart } from "../../session/mode.js";
import type { Session } from "../../session/session.js";
import { type Claim, GOOD_CLAIM, isIdleBad, withoutStaleObjects, withUnitsMissed } from "../../session/shortcuts.js";
import { SuiteTest } from "../../trial/judges/suite.js";

export interface FileSearch {
  session: Session;
  answer: Answer;
  suite?: SuiteSummary;
}

export const DOUBTED = "The bad build passes here. But the notes name a part of your build that this did not test.";

export async function startingMode(sessions: SessionFactory): Promise<Mode> {
  const [mode, { plan }] = [firstMode(sessions.options), sessions.builders.of({})];
  if (sessions.options.buildFails) {
    const ofBuilds = { onlyBuilds: true, keepLto: plan.usesLto };
    const namesLto = SIDES.some((side) => plan.sides[side].flags?.some((flag) => flag.includes("lto")));
    if (plan.usesLto && !namesLto)
      sessions.emit({
        type: "warning",
        text: "The build's own -flto is on both sides. To take it off one, add -fno-lto to --good.",
      });
    const { fails, leftOut } = await sessions.builders.failingPart(ofBuilds);
    if (fails) return ofBuilds;
    if (leftOut.length > 0) sessions.emit({ type: "warning", text: leftOutNote(leftOut, sessions.cwd) });
    sessions.emit({
      type: "done",
      text: `${leftOut.length > 0 ? "the rest of " : ""}the bad side builds, so the test decides`,
    });
  }
  return (await plan.differsOnlyInLto()) ? { ...mode, keepLto: true } : mode;
}

/** Searches for files in one mode after another, until one gives an answer that no other could change. */
export async function searchFiles(
  sessions: SessionFactory,
  start: Mode,
  suite?: SuiteSummary,
  later?: Later,
): Promise<FileSearch> {
  if (!start.pins?.length) await sessions.builders.of(start).plan.requireDifference();
  return sessions.restarting(start, async (session): Promise<FileSearch | Restart> => {
    const { mode } = session;
    try {
      if (!suite?.regressing.length) {
        suite = await survey(session);
        const { regressing = [], leftOut = [], tests = 0 } = suite ?? {};
        if (regressing.length === 0 && suite?.neverBuilt?.length)
          await requireMissingToLink(sessions.builders.of({ keepLto: session.plan.usesLto }), sessions.project);
        if (regressing.length > 0 && regressing.length + leftOut.length < (mode.tests?.length ?? tests))
          return new Restart({ ...mode, tests: regressing });
      }
      if (mode.running) await session.establish();
      const wider = await withUnitsMissed(session, [GOOD_CLAIM]);
      if (wider) return wider;
      const ifClean = sessions.fallback(mode, session, "clean");
      const answer = await findFiles(session, !ifClean, later);
      if (answer.outcome === "found") return (await widerAfter(session, answer)) ?? { session, answer, suite };
      if (answer.outcome !== "clean") return { session, answer, suite };
      if (ifClean) return ifClean;
      const isDoubted = await sessions.hasDoubts(session, await traceTest(session));
      return { session, suite, answer: isDoubted ? inconclusive(DOUBTED) : answer };
    } catch (error) {
      if (error instanceof FlakyGoodBuild && !mode.running)
        return { session, suite, answer: await failureRates(session, error) };
      if (!(error instanceof Inconclusive || error instanceof OutOfRuns)) throw error;
      return sessions.fallback(mode, session, error) ?? { session, suite, answer: inconclusive(error.message) };
    }
  });
}

/** The answer stands only if no shortcut has shaped it. */
async function widerAfter(session: Session, { culprits, restPasses }: Answer): Promise<Restart | undefined> {
  const guilty = unique(culprits.flatMap(unitsOf));
  const rest = badMix(
    session.differences.units.filter((unit) => !guilty.includes(unit)),
    "good",
  );
  const alone = ((await isIdleBad(session)) ? [] : culprits).map((culprit): Claim => ({
    mix: culprit.mix,
    side: "good",
    name: `${nameOfCulprit(culprit, session.plan.cwd)} bad`,
  }));
  const claims: Claim[] = [
    ...alone,
    ...(restPasses ? [{ mix: rest, side: "bad", name: "the rest bad" } as const] : []),
  ];
  return (await withoutStaleObjects(session, guilty)) ?? withUnitsMissed(session, claims);
}

/** Runs the build's own tests once on each side. */
async function survey(session: Session): Promise<SuiteSummary | undefined> {
  const { test, differences } = session;
  if (!(test instanceof SuiteTest)) return undefined;
  session.working(`running ${test.description} on the good build`);
  await session.establish();
  if (differences.units.length === 0 && !differences.link) return test.summary([]);

  session.working(`running ${test.description} on the bad build`);
  const { tests = [] } = (await session.trial(session.everythingBad, { step: "bad build", mix: "everything bad" })).run;
  const all = count(test.suite.cases.length, `${test.suite.tool} test`);
  const text = `${tests.length} of ${all} ${tests.length === 1 ? "fails" : "fail"} only in the bad build: ${listed(tests)}`;
  if (tests.length > 0) session.emit({ type: "done", text });
  return test.summary(tests);
}

import { basename } from "node:path";
import { compareUnits } from "../../build/differences.js";
import { LinkGraph } from "../../build/link/graph.js";
import { scopeOf } from "../../build/link/scope.js";
import type { Answer } from "../../locate/answer.js";
import { unreachedUnits } from "../../locate/guesses.js";
import { unique } from "../../model/collections.js";
import { DEFAULT_CONFIDENCE, rateRuledOut } from "../../model/odds.js";
import { shownPath } from "../../model/paths.js";
import type { SignoffRecord } from "../../model/record.js";
import type { Report } from "../../model/report.js";
import type { Unit } from "../../model/unit.js";
import type { SessionFactory } from "../../session/factory.js";
import { notSearchedIn } from "../../session/gaps.js";
import { isFile } from "../../store/file-hashes.js";
import { gapNotes, planNotes } from "../bisect/notes.js";
import { provenanceOf } from "./provenance.js";
import type { Release } from "./release.js";

export interface Outcome extends Pick<SignoffRecord, "verdict" | "pins" | "stalePins"> {
  /** One for each search. */
  reports: Report[];
  /** Why no verdict could be reached. */
  trouble?: Pick<Answer, "reason" | "rates">;
}

/** Sources that differ between the sides and lie in no program that the test names, or that nothing there refers to. */
async function untestedSources({ options, cwd, project }: SessionFactory, { session }: Release): Promise<string[]> {
  const { builder, scope, test } = session;
  const tested = scope.graph.programs.some(({ locations }) => locations.length > 0)
    ? scopeOf(scope.graph, test, options.target, cwd).graph
    : scope.graph;
  const unreached = await unreachedUnits(builder, tested);
  const covered = new Set(tested.units.filter((unit) => !unreached.has(unit)).map(({ source }) => source));
  const built = project.links.length > 0 ? new LinkGraph(builder.plan.units, project.links).units : builder.plan.units;
  const others = built.filter(({ source }) => !covered.has(source) && isFile(source));
  return unique((await compareUnits(builder, others)).units.map(({ source }) => shownPath(source, cwd))).sort();
}

function summaryOf(runs: Release["runs"]["good"]): SignoffRecord["builds"]["good"] {
  const seconds = runs?.map((run) => run.seconds).sort((a, b) => a - b)[runs.length >> 1] ?? 0;
  return (
    runs && {
      runs: runs.length,
      failures: runs.filter(({ verdict }) => verdict === "fail").length,
      seconds: Math.round(1000 * seconds) / 1000,
    }
  );
}

export async function recordOf(sessions: SessionFactory, release: Release, outcome: Outcome): Promise<SignoffRecord> {
  const { verdict, pins, stalePins, reports, trouble } = outcome;
  const { builder, scope, test } = release.session;
  const { plan } = builder;
  const { confidence = DEFAULT_CONFIDENCE } = sessions.options;
  const culprits = [
    ...new Map(reports.flatMap((report) => report.culprits).map((culprit) => [culprit.id, culprit])).values(),
  ];
  const builds = {
    good: summaryOf(release.runs.good),
    bad: summaryOf(release.runs.bad),
    candidate: summaryOf(release.runs.candidate),
  };
  const shipped = builds.candidate ?? builds.bad;
  const keepsLevel = (unit: Unit): boolean =>
    plan.suspects.has(unit) && !plan.held.has(unit) && (plan.pinOf(unit, pins)?.cure ?? !plan.pinOf(unit, pins));
  const failOnBothSides = release.broken.filter((name) =>
    release.runs.bad?.every(({ ignored }) => ignored?.includes(name)),
  );
  return {
    version: 1,
    verdict,
    outcome: trouble ? "inconclusive" : culprits.length > 0 ? "found" : "clean",
    ...trouble,
    pins,
    stalePins,
    culprits,
    restPasses: reports.length === 1 ? reports[0]?.restPasses : undefined,
    keptGood: release.session.keptGood,
    confidence,
    ruledOut: shipped?.failures === 0 ? rateRuledOut(shipped.runs, confidence) : undefined,
    sides: { good: plan.sides.good.name, bad: plan.sides.bad.name },
    test: test.description,
    suite: release.suiteAfter("bad"),
    builds,
    keptUnits: scope.graph.units.filter(keepsLevel).length,
    notShown: { failOnBothSides, flaky: release.flaky, untested: await untestedSources(sessions, release) },
    notSearched: notSearchedIn(release.session.gaps, sessions.cwd),
    notes: unique([
      ...gapNotes(release.session),
      ...reports.flatMap(({ notes }) => notes),
      ...planNotes(plan, scope.graph.units),
    ]),
    // What the cache held must not show in the record.
    stats: { ...sessions.statsOf(release.session), compiles: sessions.compileRunner.wanted.size },
    runs: sessions.history.records,
    ...(await provenanceOf(sessions, release, pins)),
  };
}

/** The same input must give the same bytes, so the record has no path of the work folder, and no test's output. */
export function withoutWorkPaths(record: SignoffRecord): SignoffRecord {
  const culprits = record.culprits.map(({ failure, cause, ...rest }) => ({
    ...rest,
    failure: failure && { ...failure, log: basename(failure.log), files: undefined, output: undefined },
    cause: cause && { ...cause, ir: undefined },
  }));
  return { ...record, culprits };
}

import { resolve } from "node:path";
import { searchOptionsIn, type SignoffOptions } from "../../config/schema.js";
import { unsteadyAnswer } from "../../locate/failure-rates.js";
import { present } from "../../model/collections.js";
import { FlakyGoodBuild, Inconclusive, InputError, OutOfRuns } from "../../model/errors.js";
import { pinName } from "../../model/pin.js";
import type { SignoffRecord } from "../../model/record.js";
import { count, listed } from "../../model/wording.js";
import { openStage } from "../../session/stage.js";
import { Workshop } from "../../session/workshop.js";
import { type Control, withWorkspace, type Workspace } from "../../session/workspace.js";
import { Investigation } from "../bisect/investigation.js";
import { exhibitsOf, reportWriter, requireWritable } from "../report-files.js";
import { choosePins } from "./choose-pins.js";
import { readPins, writePins } from "./pins-file.js";
import { type Outcome, recordOf, withoutWorkPaths } from "./record.js";
import { openRelease, type Release } from "./release.js";

const MOST_SEARCHES = 10;

/** Says whether the bad side may be released, and what must be held back if not. It has no journal: every run is new. */
export function signoff(given: SignoffOptions, control: Control = {}): Promise<SignoffRecord> {
  const givenPins = given.pins === undefined ? [] : readPins(given.pins);
  return withWorkspace(searchOptionsIn(given), control, async (workspace) => {
    const { project, cwd, emit } = workspace;
    const writeReports = reportWriter(given.report);
    if (given.writePins !== undefined) requireWritable(given.writePins);
    const workshop = new Workshop(workspace, await openStage(workspace));
    const sources = new Set(project.units.map(({ source }) => source));
    const gone = givenPins.filter(({ file }) => file !== undefined && !sources.has(resolve(cwd, file)));
    const outcome: Outcome = {
      verdict: "unsafe",
      pins: givenPins.filter((pin) => !gone.includes(pin)),
      stalePins: gone.map((pin) => ({ pin, why: "file is gone" })),
      reports: [],
      notes: [],
    };

    let release: Release | undefined;
    try {
      const badPasses = await openRelease(workspace, workshop, given.repeat, (opened) => (release = opened));
      emit({ type: "done", text: `the good build passes, and the bad build ${badPasses ? "does too" : "fails"}` });
      await decide(workspace, workshop, present<Release>(release), badPasses, outcome);
    } catch (error) {
      if (!release || !(error instanceof Inconclusive || error instanceof OutOfRuns)) throw error;
      const { reason, rates } =
        error instanceof FlakyGoodBuild
          ? await unsteadyAnswer(workspace, release.prepared, error)
          : { reason: error.message, rates: undefined };
      Object.assign(outcome, { verdict: "unsafe", trouble: { reason, rates } });
    }

    const full = await recordOf(workspace, workshop, present<Release>(release), outcome);
    const [edited] = workshop.compileRunner.hashes.changed;
    if (edited)
      throw new InputError(
        `${edited} changed during the sign-off`,
        "Run the same command again once the edit is done.",
      );
    if (given.writePins !== undefined && !outcome.trouble) {
      const unneeded = outcome.stalePins.map(({ pin }) => pin);
      const fragment = writePins(
        workspace,
        given.writePins,
        outcome.pins.filter((pin) => !unneeded.includes(pin)),
      );
      emit({ type: "done", text: `wrote ${given.writePins} and ${fragment}` });
    }
    emit({ type: "done", text: `each run's log is in ${workshop.runner.setting.logs}` });
    const record = withoutWorkPaths(full);
    writeReports(record, exhibitsOf(full));
    return record;
  });
}

async function decide(
  workspace: Workspace,
  workshop: Workshop,
  release: Release,
  badPasses: boolean,
  outcome: Outcome,
): Promise<void> {
  const { emit } = workspace;
  const candidatePasses = async (): Promise<boolean> => {
    const passes = await release.passes(outcome.pins, "candidate");
    emit({
      type: "done",
      text: `the candidate with ${count(outcome.pins.length, "pin")} ${passes ? "passes" : "fails"}`,
    });
    return passes;
  };

  if (outcome.pins.length === 0 ? badPasses : await candidatePasses()) {
    outcome.verdict = "safe";
    let needed = outcome.pins;
    for (const pin of outcome.pins) {
      const others = needed.filter((other) => other !== pin);
      if (!badPasses && (others.length === 0 || !(await release.passes(others, "fewer pins")))) continue;
      needed = others;
      outcome.stalePins.push({ pin, why: "not needed" });
    }
    return;
  }

  for (let searches = 0; searches < MOST_SEARCHES; searches++) {
    const suite = release.suiteAfter(outcome.pins.length > 0 ? "candidate" : "bad");
    const investigation = new Investigation(workspace, workshop);
    const { postdated } = release.mode;
    await investigation.run({
      mode: { pins: outcome.pins, postdated, tests: suite?.regressing.length ? suite.regressing : undefined },
      suite,
    });
    const report = investigation.report();
    if (report.outcome !== "found")
      throw new Inconclusive(
        report.reason ??
          "The release build failed, but the search could not make it fail again.\nRaise --repeat to see how rare that is.",
      );
    outcome.reports.push(report);
    const pins = await choosePins(
      workshop.builder({ ...investigation.round?.mode, pins: [] }),
      outcome.pins,
      investigation.cases,
    );
    if (!pins) break;
    outcome.pins = pins;
    if (await candidatePasses()) return;
  }
  throw new Inconclusive(
    `No pins were found with which the build passes. The last tried were on ${listed(outcome.pins.map(pinName), 12)}.`,
  );
}

import type { Options } from "../config/schema.js";
import type { Report } from "../model/report.js";
import { CulpritIds } from "./culprit-id.js";
import { culpritOf } from "./culprits.js";
import { deepen } from "./deepen.js";
import { roundNotes } from "./notes.js";
import { searchRounds } from "./rounds.js";
import { openStage } from "./stage.js";
import { Workshop } from "./workshop.js";
import { type Control, withWorkspace } from "./workspace.js";

/** Finds what makes the test pass on the good side and fail on the bad one. Paths are taken from the current folder. */
export function bisect(options: Options, control: Control = {}): Promise<Report> {
  const started = performance.now();
  return withWorkspace(options, control, async (workspace) => {
    const workshop = new Workshop(workspace, await openStage(workspace));
    const round = await searchRounds(workspace, workshop);
    const { outcome, reason, findings, restPasses, notes } = await deepen(workspace, round);
    const ids = new CulpritIds(workspace.project);
    const { builder, scope, differences, trials } = round.prepared;
    const { sides } = builder.plan;
    return {
      version: 1,
      outcome,
      reason,
      culprits: findings.map((finding) => culpritOf(finding, ids, workspace.cwd)),
      restPasses,
      sides: { good: sides.good.name, bad: sides.bad.name },
      test: trials.bench.test.description,
      suite: round.suite,
      notes: [...notes, ...roundNotes(round)],
      logs: workshop.runner.logs,
      stats: {
        units: scope.graph.units.length,
        candidates: differences.units.length,
        ...workshop.counts,
        seconds: Math.round(performance.now() - started) / 1000,
      },
    };
  });
}

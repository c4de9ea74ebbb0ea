import type { Options } from "../config/schema.js";
import { Inconclusive } from "../model/errors.js";
import type { Report } from "../model/report.js";
import { chooseTest } from "../trial/choose-test.js";
import { type Answer, findFiles } from "./find-files.js";
import { moduleNotes, planNotes } from "./notes.js";
import { prepare, type Prepared } from "./prepare.js";
import { Workshop } from "./workshop.js";
import { type Control, withWorkspace, type Workspace } from "./workspace.js";

const NEEDS_LTO =
  "The failure needs LTO: without -flto the bad build passes. It was kept, and the link inlines across files, so the fault may lie in code that a culprit only takes in.";

/** Finds what makes the test pass on the good side and fail on the bad one. Paths are taken from the current folder. */
export function bisect(options: Options, control: Control = {}): Promise<Report> {
  const started = performance.now();
  return withWorkspace(options, control, async (workspace) => {
    const test = chooseTest(workspace.options).description;
    const workshop = new Workshop(workspace);
    const { answer, prepared } = await searchRounds(workspace, workshop);
    const { builder, graph, differences } = prepared;
    const { sides } = builder.plan;
    return {
      version: 1,
      ...answer,
      sides: { good: sides.good.name, bad: sides.bad.name },
      test,
      notes: [...answer.notes, ...planNotes(builder.plan, graph.units), ...moduleNotes(differences.modules)],
      logs: workshop.runner.logs,
      stats: {
        units: graph.units.length,
        candidates: differences.units.length,
        ...workshop.counts,
        seconds: Math.round(performance.now() - started) / 1000,
      },
    };
  });
}

/** Builds in the way that mixes best, and falls back to the build's own way if that loses the failure. */
async function searchRounds(workspace: Workspace, workshop: Workshop): Promise<{ answer: Answer; prepared: Prepared }> {
  const { units } = workspace.project;
  const plain = workshop.builder(units, false);
  await plain.plan.requireDifference();
  const round = async (keepLto: boolean, last: boolean): Promise<{ answer: Answer; prepared: Prepared }> => {
    const prepared = await prepare(workspace, workshop, keepLto ? workshop.builder(units, true) : plain, plain);
    try {
      return { prepared, answer: await findFiles(workspace, prepared, last) };
    } catch (error) {
      if (!(error instanceof Inconclusive)) throw error;
      return { prepared, answer: { outcome: "inconclusive", reason: error.message, culprits: [], notes: [] } };
    }
  };

  const first = await round(false, !plain.plan.usesLto);
  if (first.answer.outcome !== "clean" || !plain.plan.usesLto) return first;
  workspace.emit({ type: "done", text: "no failure without link-time optimisation; building with it" });
  const second = await round(true, true);
  if (second.answer.outcome === "found") second.answer.notes.push(NEEDS_LTO);
  return second;
}

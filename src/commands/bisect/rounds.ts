import { Inconclusive, OutOfRuns, FlakyGoodBuild } from "../../model/errors.js";
import type { SuiteSummary } from "../../model/report.js";
import { count, listed } from "../../model/wording.js";
import { SuiteTest } from "../../trial/judges/suite.js";
import { type Mode, nextMode, type Openings } from "../../session/mode.js";
import { type Answer, findFiles } from "../../locate/files.js";
import { prepare, type Prepared } from "../../session/prepare.js";
import { unsteadyAnswer } from "../../locate/failure-rates.js";
import type { Workshop } from "../../session/workshop.js";
import type { Workspace } from "../../session/workspace.js";

export interface Round {
  mode: Mode;
  prepared: Prepared;
  answer: Answer;
  suite?: SuiteSummary;
}

/** Searches for files in one mode after another, until one gives an answer that no other could change. */
export async function searchRounds(
  workspace: Workspace,
  workshop: Workshop,
  start: Partial<Pick<Round, "mode" | "suite">> = {},
): Promise<Round> {
  const { project, emit } = workspace;
  let { mode = {}, suite } = start;
  const { plan } = workshop.builder(mode);
  if (!mode.pins?.length) await plan.requireDifference();

  for (;;) {
    let prepared: Prepared | undefined;
    const open = (): Openings => ({
      whole: project.wholeUnits !== undefined,
      keepLto: plan.usesLto,
      everyProgram: Boolean(prepared?.scope.spared.length),
      postdated: workshop.stage.sandbox.kind === "view" && Boolean(prepared?.trials.bench.test.mayBuild),
    });
    let setback: unknown = "clean";
    let answer: Answer | undefined;
    try {
      prepared = await prepare(workspace, workshop, mode);
      if (!suite?.regressing.length) {
        suite = await survey(workspace, prepared);
        if (suite?.regressing.length && suite.regressing.length + suite.leftOut.length < suite.tests) {
          mode = { ...mode, tests: suite.regressing };
          continue;
        }
      }
      answer = await findFiles(workspace, prepared, !nextMode(mode, open(), "clean"));
      if (answer.outcome !== "clean") return { mode, prepared, answer, suite };
    } catch (error) {
      setback = error;
      if (prepared && error instanceof FlakyGoodBuild)
        return { mode, prepared, suite, answer: await unsteadyAnswer(workspace, prepared, error) };
      if (error instanceof Inconclusive || error instanceof OutOfRuns)
        answer = { outcome: "inconclusive", reason: error.message, culprits: [], notes: [] };
    }
    const retry = nextMode(mode, open(), setback);
    if (!retry && prepared && answer) return { mode, prepared, answer, suite };
    if (!retry) throw setback;
    emit({ type: "done", text: retry.why });
    mode = retry.mode;
  }
}

/** Runs the build's own tests once on each side. */
async function survey({ emit }: Workspace, { trials, space }: Prepared): Promise<SuiteSummary | undefined> {
  const { test } = trials.bench;
  if (!(test instanceof SuiteTest)) return undefined;
  emit({ type: "working", text: `running ${test.description} on the good build` });
  await trials.establish();
  emit({ type: "working", text: `running ${test.description} on the bad build` });
  const regressing =
    space.items.length > 0
      ? ((await trials.run(space.mix(space.items), { step: "bad build", mix: "everything bad" })).tests ?? [])
      : [];
  if (regressing.length > 0) {
    const verb = regressing.length === 1 ? "fails" : "fail";
    emit({
      type: "done",
      text: `${regressing.length} of ${count(test.suite.cases.length, `${test.suite.tool} test`)} ${verb} only in the bad build: ${listed(regressing)}`,
    });
  }
  return { tool: test.suite.tool, tests: test.suite.cases.length, regressing, leftOut: [...test.leftOut].sort() };
}

import { tryCuresTogether } from "../../diagnose/cures-together.js";
import { type Case, findCause } from "../../diagnose/diagnose.js";
import { unsteadyAnswer } from "../../locate/failure-rates.js";
import type { Answer } from "../../locate/files.js";
import { findFunctions } from "../../locate/functions/find-functions.js";
import { repeated } from "../../locate/repeats.js";
import { present } from "../../model/collections.js";
import { unitsOf } from "../../model/culprit.js";
import { FlakyGoodBuild, OutOfRuns } from "../../model/errors.js";
import { DEFAULT_CONFIDENCE } from "../../model/odds.js";
import { shownPath } from "../../model/paths.js";
import type { Report } from "../../model/report.js";
import { listed } from "../../model/wording.js";
import { memberName } from "../../report/sentences.js";
import type { Lab } from "../../session/lab.js";
import { labOf, type Prepared } from "../../session/prepare.js";
import type { Workshop } from "../../session/workshop.js";
import type { Workspace } from "../../session/workspace.js";
import { CulpritIds } from "./culprit-id.js";
import { causeInBrief, culpritOf, membersOf } from "./culprits.js";
import { roundNotes } from "./notes.js";
import { type Round, searchRounds } from "./rounds.js";
import { saveFinding } from "./save-finding.js";
import { withoutMixFaults } from "./sift.js";

const REPEATS = { afterASurprise: 4, beforeTheCause: 2 };

/** One search, from the files down to the causes. At any moment it can report what it knows. */
export class Investigation {
  round?: Round;
  /** For each guilty group of files, what has been made of it so far. */
  private branches: Case[][] = [];
  private answer?: Answer;

  constructor(
    private readonly workspace: Workspace,
    private readonly workshop: Workshop,
  ) {}

  get cases(): Case[] {
    return this.branches.flat();
  }

  async run(start?: Parameters<typeof searchRounds>[2]): Promise<void> {
    const { workspace } = this;
    const { prepared, answer } = (this.round = await searchRounds(workspace, this.workshop, start));
    const lab = labOf(workspace, prepared, answer.notes);
    this.answer = answer;
    this.branches = answer.culprits.map((culprit) => [{ culprit }]);
    const { depth = "cause" } = workspace.options;
    try {
      if (depth !== "file") await this.findFunctions(lab, prepared);
      if (depth === "cause") await this.findCauses(lab, prepared, answer);
    } catch (error) {
      if (error instanceof OutOfRuns) return lab.note(`The search went no deeper. ${error.message}`);
      if (!(error instanceof FlakyGoodBuild)) throw error;
      this.branches = [];
      this.answer = await unsteadyAnswer(workspace, prepared, error);
    }
  }

  /** Also saves the culprits, for `show` and the others. */
  report(): Report {
    const { workspace, workshop, cases } = this;
    const round = present(this.round);
    const { outcome, reason, restPasses, ruledOut, rates, smallestFailing, notes } = present(this.answer);
    const { builder, scope, differences, trials } = round.prepared;
    const { good, bad } = builder.plan.sides;
    const ids = new CulpritIds(workspace.project);
    const edited = workshop.compileRunner.hashes.changed.map((path) => shownPath(path, workspace.cwd));
    const context = { sides: { good: good.name, bad: bad.name }, test: trials.bench.test.description };
    const isFlaky = cases.some(({ culprit }) => culprit.counts.passes > 0);
    return {
      version: 1,
      outcome,
      reason,
      culprits: cases.map((each) =>
        saveFinding(workspace, round.mode, each, { ...context, culprit: culpritOf(each, ids, workspace) }),
      ),
      restPasses,
      confidence: isFlaky || ruledOut ? (workspace.options.confidence ?? DEFAULT_CONFIDENCE) : undefined,
      ruledOut,
      rates,
      smallestFailing,
      ...context,
      suite: round.suite,
      notes: [
        ...notes,
        ...roundNotes(round),
        ...(edited.length > 0
          ? [`${listed(edited)} changed during the search. The answer is about the text as it was before.`]
          : []),
      ],
      logs: workshop.runner.setting.logs,
      stats: {
        units: scope.graph.units.length,
        candidates: differences.units.length,
        ...workshop.counts,
        seconds: Math.round(performance.now() - workspace.started) / 1000,
      },
      runs: workshop.history.records,
    };
  }

  private async findFunctions(lab: Lab, prepared: Prepared): Promise<void> {
    for (const [at, branch] of this.branches.entries()) {
      const runsBefore = this.workshop.history.records.length;
      let file = present(branch[0]).culprit;
      let found = await findFunctions(lab, file);
      // Ends that do not behave as the file did may be the first sign of a flaky test.
      if (found.includes(file) && file.counts.passes === 0 && this.workshop.history.records.length > runsBefore) {
        file = await repeated(lab, file, REPEATS.afterASurprise);
        this.branches[at] = [{ culprit: file }];
        found = file.counts.passes > 0 ? await findFunctions(lab, file) : [file];
      }
      if (found.includes(file)) continue;
      const kept = await withoutMixFaults(lab, prepared, found, "function");
      this.branches[at] = kept.map((culprit) => ({ culprit }));
      this.announce(
        "function",
        kept.map((culprit) => membersOf(culprit, this.workspace.cwd).map(memberName).join(" + ")),
        runsBefore,
      );
    }
  }

  private async findCauses(lab: Lab, prepared: Prepared, answer: Answer): Promise<void> {
    const all = this.cases.map(({ culprit }) => culprit);
    for (const [at, branch] of this.branches.entries()) {
      const members = branch.map((each) => [each]);
      for (const [place, { culprit }] of branch.entries()) {
        const runsBefore = this.workshop.history.records.length;
        const isAlone = all.every(
          (other) => other === culprit || !unitsOf(other).some((unit) => unitsOf(culprit).includes(unit)),
        );
        await findCause(
          lab,
          await repeated(lab, culprit, REPEATS.beforeTheCause),
          { graph: prepared.scope.graph, files: isAlone ? answer.culprits[at] : undefined },
          (cases) => {
            members[place] = cases;
            this.branches[at] = members.flat();
          },
        );
        this.announce("cause", present(members[place]).map(causeInBrief), runsBefore);
      }
    }
    if (answer.restPasses) await tryCuresTogether(lab, prepared.space.mix(prepared.space.items), this.cases);
  }

  private announce(level: string, answers: readonly string[], runsBefore: number): void {
    this.workspace.emit({
      type: "answer",
      level,
      text: listed(answers, 3),
      runs: this.workshop.history.records.length - runsBefore,
    });
  }
}

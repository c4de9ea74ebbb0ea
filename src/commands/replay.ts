import { isDeepStrictEqual } from "node:util";
import { experiment } from "../session/lab.js";
import { Inconclusive } from "../model/errors.js";
import { shownPath } from "../model/paths.js";
import type { Report } from "../model/report.js";
import type { Run } from "../model/run.js";
import { listed } from "../model/wording.js";
import { labOf, requireMixToRun } from "../session/prepare.js";
import { revisit } from "./revisit.js";
import type { Control } from "../session/workspace.js";

export interface Replay {
  version: 1;
  id: string;
  /** `found` while it still fails, and `clean` once it passes. */
  outcome: Report["outcome"];
  /** In a sentence or two. */
  reason: string;
}

/** Tests the smallest failing mix of a past finding again. */
export function replay(id: string, workDir: string | undefined, control: Control = {}): Promise<Replay> {
  return revisit(id, workDir, control, async ({ workspace, stored, prepared, mix, files, units }) => {
    const { culprit, passes } = stored;
    const lab = labOf(workspace, prepared, []);
    const answer = (outcome: Replay["outcome"], reason: string): Replay => ({
      version: 1,
      id: culprit.id,
      outcome,
      reason,
    });
    const failed = (what: string, { ending, detail, log }: Run): string =>
      `${what} (${ending}).${detail ? `\nFirst difference, at ${detail}` : ""}\nThe run's log is ${log}`;
    const names = listed(units.map(({ source }) => shownPath(source, workspace.cwd)));
    try {
      await prepared.trials.establish();
    } catch (error) {
      if (error instanceof Inconclusive) return answer("inconclusive", error.message);
      throw error;
    }
    const run = await experiment(lab, mix, { step: "replay", mix: "its smallest failing mix" }, passes);
    if (run.verdict === "fail") return answer("found", failed("It still fails", run));
    if (run.verdict === "skip") return answer("inconclusive", failed("The test cannot tell", run));
    await requireMixToRun(prepared);
    const passed = `It no longer fails${passes > 1 ? `, in ${passes} runs` : ""}.`;
    if (isDeepStrictEqual(mix, files)) return answer("clean", passed);
    // An edit may only have moved the fault to a function that is good in that mix.
    const whole = await experiment(lab, files, { step: "replay", mix: `all of ${names} bad` }, passes);
    return answer(
      "clean",
      whole.verdict === "fail"
        ? `${passed}\nBut with all of ${names} bad the test does (${whole.ending}). Search again.`
        : `${passed} Nor does all of ${names}.`,
    );
  });
}

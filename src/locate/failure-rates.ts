import { type FlakyGoodBuild, OutOfRuns } from "../model/errors.js";
import type { Verdict } from "../model/run.js";
import { type Side, SIDES } from "../model/unit.js";
import { shareOfRuns } from "../model/wording.js";
import type { Prepared } from "../session/prepare.js";
import type { Workspace } from "../session/workspace.js";
import type { Answer } from "./files.js";

const RATE_RUNS = { least: 5, most: 20, seconds: 120 };

/** The good build fails now and then, so no failure proves anything. Measures how often each side does. */
export async function unsteadyAnswer(
  { emit }: Workspace,
  { trials, space }: Prepared,
  seen: FlakyGoodBuild,
): Promise<Answer> {
  const started = performance.now();
  const rates = { good: { failures: 0, runs: 0 }, bad: { failures: 0, runs: 0 } };
  const count = (side: Side, verdict: Verdict): void => {
    rates[side].runs += Number(verdict !== "skip");
    rates[side].failures += Number(verdict === "fail");
  };
  for (const { step, bad, items, verdict } of trials.bench.history.records) {
    if (step === "good build" || bad?.length === 0) count("good", verdict);
    else if (step === "file" && bad?.[0]?.[0] === 0 && bad[0][1] + 1 === items) count("bad", verdict);
  }
  try {
    for (
      let round = 0;
      round < RATE_RUNS.most && (round < RATE_RUNS.least || performance.now() - started < RATE_RUNS.seconds * 1000);
      round++
    ) {
      emit({
        type: "working",
        text: "the good build fails now and then; measuring how often",
        done: round,
        total: RATE_RUNS.most,
      });
      for (const side of SIDES)
        count(
          side,
          (await trials.run(space.mix(side === "bad" ? space.items : []), { step: "rates", mix: `everything ${side}` }))
            .verdict,
        );
    }
  } catch (error) {
    if (!(error instanceof OutOfRuns)) throw error;
  }
  const [good, bad] = SIDES.map((side) =>
    rates[side].runs > 0 ? shareOfRuns(rates[side].failures, rates[side].runs) : "no run",
  );
  return {
    outcome: "inconclusive",
    reason: `The good build also fails now and then, so a failure proves nothing and no culprit is named.\nIt failed in ${good}, and the bad build in ${bad}.\n${seen.message}\nMend that failure first, or count only the bad build's own with --fail-match.`,
    rates,
    culprits: [],
    notes: [],
  };
}

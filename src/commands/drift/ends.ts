// Before any ranking: how far the whole bad build moves the results, and how far rounding does.

import { type Answer, inconclusive } from "../../locate/answer.js";
import { roundingLevel } from "../../locate/drift/rounding-level.js";
import { differenceIn, SpaceSizes } from "../../locate/drift/sizes.js";
import { type FileItem, fileSpace, nameOfFile } from "../../locate/file-space.js";
import { type Difference, sizeText } from "../../model/difference.js";
import { Inconclusive, InputError, OutOfRuns } from "../../model/errors.js";
import type { Run } from "../../model/run.js";
import { duration } from "../../model/wording.js";
import { traceTest } from "../../session/audit.js";
import type { SessionFactory } from "../../session/factory.js";
import type { Mode, Restart } from "../../session/mode.js";
import type { Session } from "../../session/session.js";
import { GOOD_CLAIM, withUnitsMissed } from "../../session/shortcuts.js";
import { OutputTest } from "../../trial/judges/output.js";
import { DOUBTED } from "../bisect/file-search.js";
import { BINARY } from "../../trial/results/text.js";

export interface Ends {
  files: SpaceSizes<FileItem>;
  /** With everything bad. */
  total: Run;
  rounding?: Difference;
}

/** It has an `answer` in place of `ends` if there is nothing to rank. */
export async function measureEnds(
  sessions: SessionFactory,
  start: Mode,
): Promise<{ session: Session; ends?: Ends; answer?: Answer }> {
  await sessions.builders.of(start).plan.requireDifference();
  return sessions.restarting(start, async (session) => {
    try {
      session.working("testing the good build");
      const good = await session.establish();
      good.notes.forEach((text) => session.note(text));
      const wider = await withUnitsMissed(session, [
        GOOD_CLAIM,
        { mix: session.everythingBad, side: "bad", name: "everything bad" },
      ]);
      if (wider) return wider;
      const space = fileSpace(session.differences);
      const files = new SpaceSizes(session, "file", space, (item) => nameOfFile(session, item));
      const total = await files.runOf(space.items);
      if (total.detail?.endsWith(BINARY))
        throw new InputError(
          `the results differ at ${total.detail.slice(0, -BINARY.length).trim()} That file is binary, so the difference has no size`,
          "Say what its values are with --binary real4 or --binary real8.",
        );
      const { relative } = differenceIn(total) ?? {};
      const bad = relative
        ? `differs by ${sizeText(relative)}`
        : relative === 0
          ? "gives the same"
          : `fails (${total.ending})`;
      if (total.verdict === "skip")
        throw new Inconclusive(
          `The test cannot tell about the bad build (${total.ending}).\nThe run's log is ${total.log}`,
        );
      session.emit({
        type: "done",
        text: `good build repeats its results (${duration(good.seconds)}), bad build ${bad}`,
      });
      if (relative === 0) return await nothingDiffers(sessions, session);
      return { session, ends: { files, total, rounding: await roundingLevel(session) } };
    } catch (error) {
      if (!(error instanceof Inconclusive || error instanceof OutOfRuns)) throw error;
      return sessions.fallback(session.mode, session, error) ?? { session, answer: inconclusive(error.message) };
    }
  });
}

async function nothingDiffers(
  sessions: SessionFactory,
  session: Session,
): Promise<Restart | { session: Session; answer: Answer }> {
  await session.requireMixToRun();
  const restart = sessions.fallback(session.mode, session, "clean");
  if (restart) return restart;
  const isDoubted = await sessions.hasDoubts(session, await traceTest(session));
  if (session.test instanceof OutputTest) session.note(`Both builds printed ${session.test.printed}.`);
  return { session, answer: isDoubted ? inconclusive(DOUBTED) : { outcome: "clean", culprits: [] } };
}

import { readFileSync } from "node:fs";
import { type FileItem, LINK } from "./file-space.js";
import type { Culprit } from "../model/culprit.js";
import { unitsOfFrames, unreachedUnits } from "./guesses.js";
import { searchOptionsOf } from "../session/lab.js";
import { isThreaded } from "./regions.js";
import { crashFrames, type Frame } from "./places.js";
import { SpaceSearch } from "./search-space.js";
import { allEnded, present } from "../model/collections.js";
import { Inconclusive } from "../model/errors.js";
import { passesToRuleOut, rateRuledOut } from "../model/odds.js";
import { shownPath } from "../model/paths.js";
import type { Report } from "../model/report.js";
import type { Run } from "../model/run.js";
import type { Unit } from "../model/unit.js";
import { duration, listed } from "../model/wording.js";
import { memberName } from "../report/sentences.js";
import type { Hints } from "../search/search.js";
import { membersOf } from "../commands/bisect/culprits.js";
import { cleanNotes, searchNotes, unfinishedNote } from "../commands/bisect/notes.js";
import { labOf, type Prepared, requireMixToRun } from "../session/prepare.js";
import { withoutMixFaults } from "../commands/bisect/sift.js";
import type { Workspace } from "../session/workspace.js";

/** A passing bad build is repeated until it rules out this failure rate. A slow test gets fewer runs. */
const CLEAN = { rate: 0.1, leastRuns: 3, seconds: 120 };

export interface Answer extends Pick<
  Report,
  "outcome" | "reason" | "restPasses" | "notes" | "ruledOut" | "rates" | "smallestFailing"
> {
  culprits: Culprit[];
}

/** `lastChance` is false when another way of building would be tried after a passing bad build. */
export async function findFiles(workspace: Workspace, prepared: Prepared, lastChance: boolean): Promise<Answer> {
  const { options, cwd, emit } = workspace;
  const { space, trials, builder, scope, differences } = prepared;
  const { history, test, runner } = trials.bench;
  const nameOf = (item: FileItem): string => (item === LINK ? "the link line" : shownPath(item.source, cwd));
  emit({ type: "working", text: "testing the good build" });
  const [good] = await Promise.all([trials.establish(), runner.setting.watching.probe()]);
  const passes = `good build passes (${duration(good.seconds)})`;

  let runsBefore = 0;
  let crashes: Frame[][] = [];
  const onFailure = ({ ending }: Run): void => {
    runsBefore = history.records.length;
    emit({ type: "done", text: `${passes}, bad build fails (${ending})` });
  };
  const likely = async (): Promise<Unit[]> => {
    const watched = searcher.history.find(({ run }) => run.notes);
    crashes = watched ? await crashFrames(trials, space.mix(watched.bad), watched.run) : [];
    return unitsOfFrames(builder, differences.units, crashes.flat());
  };
  const hints: Hints<FileItem> = { unlikely: await unreachedUnits(builder, scope.graph), likely };
  const searcher: SpaceSearch<FileItem> = new SpaceSearch(
    {
      name: "file",
      space,
      nameOf,
      hints,
      watchesFirstRun: await runsHere(prepared),
      onFailure,
      onBadEndPassing: () => requireMixToRun(prepared),
    },
    trials,
    emit,
  );
  const started = performance.now();
  const repeatBadEnd = (runs: number): boolean =>
    lastChance &&
    history.hasRunsLeft &&
    runs < passesToRuleOut(CLEAN.rate, options.confidence) &&
    (runs < CLEAN.leastRuns || performance.now() - started < CLEAN.seconds * 1000);
  const result = await searcher.run({ ...searchOptionsOf(options), repeatBadEnd });

  switch (result.outcome) {
    case "clean": {
      emit({ type: "done", text: `${passes}, and so does the bad build` });
      const tested = space.items.length > 0 ? result.passes : 0;
      const notes = cleanNotes(test, tested, options.test !== undefined || !test.takesProgram, options.confidence);
      return {
        outcome: "clean",
        culprits: [],
        ruledOut: tested > 0 ? rateRuledOut(tested, options.confidence) : undefined,
        notes: [...notes, ...good.notes],
      };
    }
    case "unfinished": {
      const smallestFailing = result.smallest?.map(nameOf);
      return {
        outcome: "inconclusive",
        reason: unfinishedNote(result.reason, smallestFailing),
        smallestFailing,
        culprits: [],
        notes: [],
      };
    }
    case "not monotone":
      throw new Inconclusive(
        "The answers contradict each other: one bad file hides another's fault, which binary search cannot follow.\nUse --strategy auto or ddmin.",
      );
    case "found":
      break;
    default: {
      const { ending, log } = present(searcher.history[0]).run;
      throw new Inconclusive(`The test cannot tell whether the bad build fails (${ending}).\nThe run's log is ${log}`);
    }
  }

  const notes = [...good.notes, ...searchNotes(result, nameOf, options)];
  const found = await allEnded(
    result.groups.map(async ({ members, inseparable, counts }): Promise<Culprit> => {
      const units = members.filter((item) => item !== LINK);
      return {
        members: units.map((unit) => ({ unit, site: {} })),
        mix: space.mix(members),
        run: searcher.failureOf(members),
        inseparable,
        counts,
        isThreaded: await isThreaded(builder, units),
        // With several culprits, the first run's crash could be that of any.
        frames: result.groups.length === 1 ? crashes[0] : undefined,
      };
    }),
  );
  const culprits = await withoutMixFaults(labOf(workspace, prepared, notes), prepared, found, "file");
  const text = listed(
    culprits.map((culprit) => membersOf(culprit, cwd).map(memberName).join(" + ")),
    3,
  );
  emit({ type: "answer", level: "file", text, runs: history.records.length - runsBefore });
  const restPasses = result.restPasses === true && result.setAside.length === 0 && !result.unfinished;
  return {
    outcome: "found",
    culprits,
    restPasses,
    ruledOut: restPasses && result.closingPasses ? rateRuledOut(result.closingPasses, options.confidence) : undefined,
    smallestFailing: result.unfinished?.smallest?.map(nameOf),
    notes,
  };
}

/** Whether the program is for this machine, as the probe is. */
async function runsHere({ builder, differences }: Prepared): Promise<boolean> {
  const kindOf = (bytes: Buffer): string =>
    bytes.subarray(4, 6).toString("hex") + bytes.subarray(18, 20).toString("hex");
  const [unit] = differences.units;
  return (
    unit !== undefined &&
    kindOf(readFileSync((await builder.compiler.object(unit, "bad")).path)) === kindOf(readFileSync("/bin/sh"))
  );
}

import { type FileItem, LINK } from "../levels/file.js";
import type { Finding } from "../levels/finding.js";
import { SpaceSearch } from "../levels/search-space.js";
import { present } from "../model/collections.js";
import { Inconclusive, MixMissed } from "../model/errors.js";
import { shownPath } from "../model/paths.js";
import type { Report } from "../model/report.js";
import type { Run } from "../model/run.js";
import { duration, listed } from "../model/wording.js";
import { cleanNotes } from "./notes.js";
import type { Prepared } from "./prepare.js";
import type { Workspace } from "./workspace.js";

/** 44 passes rule out, at 99%, a failure in one run of ten. A slow test gets fewer. */
const CLEAN_RUNS = { least: 3, most: 44, seconds: 120 };

export interface Answer extends Pick<Report, "outcome" | "reason" | "restPasses" | "notes"> {
  findings: Finding[];
}

/** `lastChance` is false when another way of building would be tried after a passing bad build. */
export async function findFiles(
  workspace: Workspace,
  { space, trials, layouts }: Prepared,
  lastChance: boolean,
): Promise<Answer> {
  const { options, cwd, emit } = workspace;
  const nameOf = (item: FileItem): string => (item === LINK ? "the link line" : shownPath(item.source, cwd));
  emit({ type: "working", text: "testing the good build" });
  const good = await trials.establish();
  const passes = `good build passes (${duration(good.seconds)})`;
  let runsBefore = 0;
  const onFailure = ({ ending }: Run): void => {
    runsBefore = trials.bench.runner.runs;
    emit({ type: "done", text: `${passes}, bad build fails (${ending})` });
  };

  const onBadEndPassing = async (): Promise<void> => {
    const decoys = await layouts.withDecoys();
    if (!decoys || (await trials.notices(decoys, "decoys in place of all that differs"))) return;
    throw new MixMissed(
      "never ran",
      `the test never ran the mixed code: it still passes when ${trials.bench.test.takesProgram ? "the libraries are" : "every mixed file is"} broken on purpose`,
      "It may run an installed program or a copy. Name the program in the build folder, or write {} for it in --test.",
    );
  };

  const searcher = new SpaceSearch({ name: "file", space, nameOf, onFailure, onBadEndPassing }, trials, emit);
  const started = performance.now();
  const repeatBadEnd = (runs: number): boolean =>
    lastChance &&
    runs < CLEAN_RUNS.most &&
    (runs < CLEAN_RUNS.least || performance.now() - started < CLEAN_RUNS.seconds * 1000);
  const result = await searcher.run({ strategy: options.strategy, first: options.first, repeatBadEnd });

  switch (result.outcome) {
    case "clean":
      emit({ type: "done", text: `${passes}, and so does the bad build` });
      return {
        outcome: "clean",
        findings: [],
        notes: [
          ...cleanNotes(
            trials.bench.test,
            searcher.history.length,
            options.test !== undefined || !trials.bench.test.takesProgram,
          ),
          ...good.notes,
        ],
      };
    case "untestable": {
      const { ending, log } = present(searcher.history[0]).run;
      throw new Inconclusive(`The test cannot tell whether the bad build fails (${ending}).\nThe run's log is ${log}`);
    }
    case "flaky":
      throw new Inconclusive(
        "The test is flaky: the same mix both passed and failed, so no file is named.\nMake the test repeat itself until a failure is all but sure.",
      );
    case "not monotone":
      throw new Inconclusive(
        "The answers contradict each other: one bad file hides another's fault, which binary search cannot follow.\nUse --strategy auto or ddmin.",
      );
    case "found":
  }

  const findings = result.groups.map(({ members, inseparable }): Finding => ({
    parts: members.filter((item) => item !== LINK).map((unit) => ({ unit, site: {} })),
    mix: space.mix(members),
    run: searcher.failureOf(members),
    inseparable,
  }));
  const text = listed(
    result.groups.map(({ members }) => members.map(nameOf).join(" + ")),
    3,
  );
  emit({ type: "answer", level: "file", text, runs: trials.bench.runner.runs - runsBefore });

  const notes = [...good.notes];
  if (options.first) notes.push("The search stopped at the first culprit, as --first asks. There may be more.");
  else if (!result.restPasses)
    notes.push("The test cannot tell whether the rest passes, so there may be more culprits.");
  if (result.setAside.length > 0)
    notes.push(`The test cannot tell when ${listed(result.setAside.map(nameOf))} is bad, so that stayed good.`);
  if (!result.monotone)
    notes.push(
      "One bad file can hide another's fault here, so delta debugging was used, and a hidden culprit may remain.",
    );
  return { outcome: "found", findings, restPasses: result.restPasses === true && result.setAside.length === 0, notes };
}

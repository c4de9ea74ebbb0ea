import { join } from "node:path";
import type { Case } from "../../diagnose/diagnose.js";
import { passesNeeded } from "../../model/odds.js";
import { commonFolder } from "../../model/paths.js";
import type { CulpritRecord } from "../../model/report.js";
import type { Mode } from "../../session/mode.js";
import type { Workspace } from "../../session/workspace.js";
import { type StoredFinding, storedMix } from "../../store/findings.js";

/** Stores a culprit with its IR, and returns the culprit with the paths of those files. */
export function saveFinding(
  workspace: Workspace,
  mode: Mode,
  { culprit: found, facts }: Case,
  shown: Pick<StoredFinding, "culprit" | "sides" | "test">,
): CulpritRecord {
  const { work, project, cwd, options } = workspace;
  const { culprit } = shown;
  const folder = work.findings.folderOf(project.root, culprit.id);
  const { before, after, diff } = facts?.ir ?? {};
  if (culprit.cause && diff)
    culprit.cause.ir = {
      before: join(folder, "before.txt"),
      after: join(folder, "after.txt"),
      diff: join(folder, "change.diff"),
    };
  const { counts, isThreaded, mix } = found;
  work.findings.save(
    project.root,
    {
      version: 1,
      date: new Date().toISOString(),
      cwd,
      folders: [project.root, commonFolder(project.units.map(({ source }) => source))].filter((each) => each !== "/"),
      options,
      approach: mode,
      ...shown,
      mix: storedMix(mix),
      passes: passesNeeded(counts, options.confidence, counts.passes > 0 || isThreaded === true),
    },
    before && after && diff ? { "before.txt": before, "after.txt": after, "change.diff": diff } : {},
  );
  return culprit;
}

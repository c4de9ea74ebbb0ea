import type { Options } from "../../config/schema.js";
import { digest } from "../../model/digest.js";
import { InputError, Outage } from "../../model/errors.js";
import type { Report } from "../../model/report.js";
import { count } from "../../model/wording.js";
import { Journal } from "../../store/journal.js";
import { Investigation } from "./investigation.js";
import { exhibitsOf, reportWriter } from "../report-files.js";
import { openStage } from "../../session/stage.js";
import { Workshop } from "../../session/workshop.js";
import { type Control, withWorkspace, type Workspace } from "../../session/workspace.js";

/** These change how a search is shown or how fast it goes, and no verdict. */
const INCIDENTAL: readonly string[] = [
  "json",
  "report",
  "fresh",
  "jobs",
  "testJobs",
  "launcher",
  "workDir",
  "cacheSize",
  "maxRuns",
  "causeRuns",
  "depth",
  "confidence",
  "first",
  "strategy",
];

function openJournal({ options, cwd, project, work, emit }: Workspace): Journal {
  const relevant = Object.entries(options)
    .filter(([key]) => !INCIDENTAL.includes(key))
    .sort();
  const threads = Object.entries(process.env)
    .filter(([name]) => /^[GK]?O?MP_/.test(name))
    .sort();
  const onResume = (): void => emit({ type: "done", text: "resuming an interrupted search; --fresh would start over" });
  return new Journal(
    work.journals,
    digest(cwd, project.root, relevant, threads).slice(0, 24),
    options.fresh ?? false,
    onResume,
  );
}

/** Finds what makes the test pass on the good side and fail on the bad one. Paths are taken from the current folder. */
export function bisect(options: Options, control: Control = {}): Promise<Report> {
  return withWorkspace(options, control, async (workspace) => {
    const writeReports = reportWriter(workspace.options.report);
    const journal = openJournal(workspace);
    workspace.atEnd(() => journal.close());
    const investigation = new Investigation(workspace, new Workshop(workspace, await openStage(workspace), journal));
    try {
      await investigation.run();
    } catch (error) {
      if (workspace.signal.aborted && investigation.cases.length > 0)
        control.onInterrupted?.({ ...investigation.report(), interrupted: true });
      if (!workspace.signal.aborted && error instanceof InputError && !(error instanceof Outage)) journal.finish();
      throw error;
    }
    const report = investigation.report();
    if (journal.resumed > 0)
      report.notes.push(`An interrupted search was resumed, and ${count(journal.resumed, "run")} of it counted.`);
    writeReports(report, exhibitsOf(report));
    journal.finish();
    return report;
  });
}

import type { Options } from "../../config/schema.js";
import { present } from "../../model/collections.js";
import { InputError, Outage, StaleJournal } from "../../model/errors.js";
import type { Report } from "../../model/report.js";
import { count } from "../../model/wording.js";
import type { SessionFactory } from "../../session/factory.js";
import { type Control, runJob } from "../../session/job.js";
import { exhibitsOf, reportWriter } from "../report-files.js";
import { Bisection } from "./bisection.js";

/** Finds what makes the test pass on the good side and fail on the bad one. Paths are taken from the current folder. */
export function bisect(options: Options, control: Control = {}): Promise<Report> {
  const job = async (sessions: SessionFactory): Promise<Report> => {
    const { signal, history } = sessions;
    const journal = present(history.journal);
    const writeReports = reportWriter(sessions.options.report);
    const bisection = new Bisection(sessions);
    try {
      const { exhaustive, depth } = sessions.options;
      await bisection.findFiles(exhaustive ? {} : { usesBuilt: true }, undefined, { closesLater: depth !== "file" });
      await bisection.deepen();
    } catch (error) {
      if (signal.aborted) {
        const known = await bisection.reportSoFar();
        if (known.culprits.length > 0) control.onInterrupted?.(known);
        writeReports(known, exhibitsOf(known));
      }
      if (error instanceof StaleJournal) journal.forget();
      if (!signal.aborted && error instanceof InputError && !(error instanceof Outage)) journal.finish();
      throw error;
    }
    const report = await bisection.report();
    if (journal.resumed > 0)
      report.notes.push(`An interrupted search was resumed, and ${count(journal.resumed, "run")} of it counted.`);
    writeReports(report, exhibitsOf(report));
    if (!bisection.isCutShort) journal.finish();
    return report;
  };
  return runJob(options, control, job, true).catch((error: unknown) => {
    if (!(error instanceof StaleJournal)) throw error;
    control.onProgress?.({ type: "done", text: `${error.message}, so the search starts over` });
    return runJob({ ...options, fresh: true }, control, job, true);
  });
}

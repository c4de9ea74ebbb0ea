import type { Report } from "../model/report.js";
import type { SessionFactory } from "../session/factory.js";

/** For a job that was stopped before it had an answer. It replaces the report of an earlier one, which would mislead. */
export function interruptedReport(sessions: SessionFactory): Report {
  const { good, bad } = sessions.builders.of({}).plan.sides;
  return {
    version: 1,
    outcome: "inconclusive",
    reason: "It was interrupted before it had an answer.",
    interrupted: true,
    culprits: [],
    sides: { good: good.name, bad: bad.name },
    test: sessions.options.test ?? "the build's own test",
    notes: [],
    stats: sessions.statsOf(),
    runs: sessions.history.records,
  };
}

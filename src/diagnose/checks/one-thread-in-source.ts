import { sourceText } from "../../locate/extent.js";
import { present } from "../../model/collections.js";
import { type Check, fact } from "../check.js";
import { gave } from "../verdict.js";

/** Gives the guilty OpenMP region one thread, in the source. */
export const oneThreadInSource: Check = {
  id: "one thread in source",
  applies: ({ region, lead }, { cure, evidence }) =>
    region?.unit === lead.unit && !cure && gave(evidence, "sole region", "found"),
  async run(subject) {
    const {
      unit,
      directives: [directive],
    } = present(subject.region);
    if (!directive) return [];
    const lines = sourceText(unit).split("\n");
    const clause = /num_threads\s*\((?:[^()]|\([^()]*\))*\)/i;
    const withClause = lines.findIndex(
      (line, at) => at + 1 >= directive.line && at < directive.lastLine && clause.test(line),
    );
    const at = withClause < 0 ? directive.lastLine - 1 : withClause;
    const old = present(lines[at]).trimEnd();
    const text = withClause < 0 ? `${old} num_threads(1)` : old.replace(clause, "num_threads(1)");
    const edited = lines.with(at, text).join("\n");
    if ((await subject.withLead("workaround", "with num_threads(1)", { text: edited })) !== "pass") return [];
    const where = `in place of line ${at + 1} of ${subject.session.shown(unit.source)}`;
    return [fact(undefined, { workaround: { kind: "source", where, text: text.trim() } })];
  },
};

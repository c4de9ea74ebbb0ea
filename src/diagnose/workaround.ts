import { sourceText } from "../locate/extent.js";
import type { GuiltyRegion } from "../locate/regions.js";
import { present } from "../model/collections.js";
import { shownPath } from "../model/paths.js";
import { bodyOf } from "../source/c-text.js";
import type { Annotation } from "../toolchain/diagnosis/diagnosis.js";
import type { Facts } from "./cause.js";
import type { Subject } from "./subject.js";

/** The narrowest edit of the source that is seen to make the culprit pass. */
export async function annotateSource(subject: Subject, facts: Facts): Promise<void> {
  const { unit, site } = subject.lead;
  if (site.line === undefined || site.header !== undefined || unit.sourceWords.length > 1) return;
  const source = sourceText(unit);
  const opens = unit.language === "fortran" ? undefined : bodyOf(source, site.line)?.opens;
  const lineOf: Record<Annotation["place"], number | undefined> = {
    "before the function": site.line,
    "first in the body": opens && opens + 1,
    "before the loop": facts.loop?.line,
  };
  for (const { text, place } of subject.diagnosis?.annotations(
    unit.language,
    facts.cure?.flat() ?? [],
    facts.pass?.name,
  ) ?? []) {
    const line = lineOf[place];
    if (line === undefined) continue;
    const edited = source
      .split("\n")
      .toSpliced(line - 1, 0, text)
      .join("\n");
    if ((await subject.withLead("workaround", `with ${text}`, { text: edited })) !== "pass") continue;
    facts.workaround = { kind: "source", where: `above line ${line} of ${shownPath(unit.source, subject.cwd)}`, text };
    return;
  }
}

/** Gives a guilty OpenMP region one thread, in the source. */
export async function serialiseInSource(
  subject: Subject,
  facts: Facts,
  { unit, directives: [directive] }: GuiltyRegion,
): Promise<void> {
  if (!directive || unit !== subject.lead.unit) return;
  const lines = sourceText(unit).split("\n");
  const clause = /num_threads\s*\((?:[^()]|\([^()]*\))*\)/i;
  const withClause = lines.findIndex(
    (line, at) => at + 1 >= directive.line && at < directive.lastLine && clause.test(line),
  );
  const at = withClause < 0 ? directive.lastLine - 1 : withClause;
  const old = present(lines[at]).trimEnd();
  const text = withClause < 0 ? `${old} num_threads(1)` : old.replace(clause, "num_threads(1)");
  const edited = lines.with(at, text).join("\n");
  if ((await subject.withLead("workaround", "with num_threads(1)", { text: edited })) !== "pass") return;
  facts.workaround = {
    kind: "source",
    where: `in place of line ${at + 1} of ${shownPath(unit.source, subject.cwd)}`,
    text: text.trim(),
  };
}

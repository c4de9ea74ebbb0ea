// SARIF 2.1.0, from which a code review shows each culprit at its line.
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { groupBy } from "../model/collections.js";
import type { CulpritRecord, Report } from "../model/report.js";
import { mendLines, verdictLine, wordsOf } from "./cause-sentences.js";
import { culpritName, findingLines, headline } from "./sentences.js";

const ruleOf = ({ cause }: CulpritRecord): string =>
  !cause ? "culprit" : (cause.fault !== "unknown" && cause.mistake) || cause.fault;

/** In a message, a square bracket would start a link. */
const message = (text: string): { text: string } => ({ text: text.replace(/[\\[\]]/g, "\\$&") });

function locationOf(file: string, line?: number, column?: number): object {
  const uri = isAbsolute(file) ? pathToFileURL(file).href : file.split("/").map(encodeURIComponent).join("/");
  return { physicalLocation: { artifactLocation: { uri }, region: line && { startLine: line, startColumn: column } } };
}

function resultOf(culprit: CulpritRecord, report: Report): object {
  const { id, cause, members } = culprit;
  const places = members.flatMap(({ file, header = file, line, loop = line }) =>
    header ? [locationOf(header, loop)] : [],
  );
  const lines = [
    cause && verdictLine(cause),
    cause?.excerpt?.label,
    ...mendLines(culprit),
    `Culprit ${id}: ${culpritName(culprit)}.`,
    ...findingLines(culprit, report),
  ];
  return {
    ruleId: ruleOf(culprit),
    level: cause?.fault === "source" || cause?.fault === "race" ? "error" : "warning",
    message: message(lines.filter(Boolean).join("\n")),
    locations: cause?.at ? [locationOf(cause.at.file, cause.at.line, cause.excerpt?.column)] : places.slice(0, 1),
    relatedLocations: places.map((place, at) => ({ id: at, ...place })),
    partialFingerprints: { "optbisect/v1": id },
  };
}

export function reportSarif(report: Report): string {
  const rules = [...groupBy(report.culprits, ruleOf)].map(([id, [{ cause } = { cause: undefined }]]) => {
    const words = cause && cause.fault !== "unknown" ? wordsOf(cause) : undefined;
    return {
      id,
      shortDescription: {
        text: cause ? verdictLine({ ...cause, likely: undefined }) : "The test fails with this code at the bad flags.",
      },
      help: words && { text: `To mend it, ${words.mend}.` },
    };
  });
  const isAnswered = report.outcome !== "inconclusive";
  const notices = [[headline(report), report.reason].filter(Boolean).join("\n"), ...report.notes].map((text, at) => ({
    level: at === 0 && !isAnswered ? "error" : "note",
    message: message(text),
  }));
  const run = {
    tool: { driver: { name: "optbisect", rules } },
    invocations: [{ executionSuccessful: isAnswered, toolExecutionNotifications: notices }],
    columnKind: "utf16CodeUnits",
    results: report.culprits.map((culprit) => resultOf(culprit, report)),
  };
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, null, 2)}\n`;
}

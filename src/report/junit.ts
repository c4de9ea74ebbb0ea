import type { Report } from "../model/report.js";
import { SIDES } from "../model/unit.js";
import { markup, type Markup } from "./markup.js";
import { culpritName, headline, onSide } from "./sentences.js";
import { culpritText, reportText } from "./text.js";

interface TestCase {
  name: string;
  result?:
    { kind: "failure" | "error"; type: string; message: string; text: string } | { kind: "skipped"; message: string };
}

function casesOf(report: Report): TestCase[] {
  const culprits = report.culprits.map((culprit): TestCase => ({
    name: culpritName(culprit),
    result: {
      kind: "failure",
      type: culprit.cause?.fault ?? "culprit",
      message: `Culprit ${culprit.id} fails ${onSide(report.sides.bad)}`,
      text: culpritText(culprit, report, (_, text) => text),
    },
  }));
  const whole: TestCase = { name: `${report.test} ${onSide(report.sides.bad)}` };
  if (report.outcome === "inconclusive")
    whole.result = { kind: "error", type: "inconclusive", message: headline(report), text: report.reason ?? "" };
  const leftOut = (report.suite?.leftOut ?? []).map((name): TestCase => ({
    name,
    result: { kind: "skipped", message: "It fails in the good build too" },
  }));
  const neverBuilt = (report.suite?.neverBuilt ?? []).map((name): TestCase => ({
    name,
    result: { kind: "skipped", message: "It was never built" },
  }));
  return [...culprits, ...(report.outcome === "found" ? [] : [whole]), ...leftOut, ...neverBuilt];
}

/** Only what both Ant's schema and Jenkins's allow. */
export function reportJunit(report: Report): string {
  const cases = casesOf(report);
  const amount = (kind: string): number => cases.filter(({ result }) => result?.kind === kind).length;
  const caseOf = ({ name, result }: TestCase): Markup => {
    const inside =
      result?.kind === "skipped"
        ? markup`<skipped message="${result.message}"/>`
        : result &&
          markup`<${result.kind} type="${result.type}" message="${result.message}">${result.text}</${result.kind}>`;
    return markup`  <testcase classname="optbisect" name="${name}" time="0">${inside}</testcase>\n`;
  };
  // Older versions of Ant's schema know no skipped tests.
  const skipped = amount("skipped") > 0 && markup` skipped="${amount("skipped")}"`;
  const time = new Date().toISOString().slice(0, 19);
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="optbisect" tests="${cases.length}" failures="${amount("failure")}" errors="${amount("error")}"${skipped} time="${report.stats.seconds.toFixed(3)}" timestamp="${time}" hostname="localhost">
  <properties>${SIDES.map((side) => markup`<property name="${side}" value="${report.sides[side]}"/>`)}</properties>
${cases.map(caseOf)}  <system-out>${reportText(report, (_, text) => text)}</system-out>
  <system-err/>
</testsuite>
`.text;
}

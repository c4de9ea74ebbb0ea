// What the access probe's pairs prove: memory that is read as another type, and arguments that overlap.

import { readFileSync } from "node:fs";
import { fortranForm, sourceText } from "../../locate/extent.js";
import { fortranProcedures } from "../../locate/functions/definitions.js";
import { present } from "../../model/collections.js";
import type { Position } from "../../model/position.js";
import { fortranStatements } from "../../source/fortran-statements.js";
import { sourceNames } from "../../toolchain/symbol-names.js";
import type { Finding, Site } from "../../trial/instruments/accesses.js";
import { type Hooked, runProbe } from "../access-probe.js";
import { overlapOf } from "../aliasing.js";
import { hint, proof, type Result } from "../check.js";
import { accepted } from "../flag-search.js";
import type { Subject } from "../subject.js";

const placeOf = (subject: Subject, { at }: Site): string => (at ? subject.placeOf(at) : "an unknown line");

/** The cure is -fno-strict-aliasing, or the probe would not have looked. */
export function punning(subject: Subject, { first: write, second }: Finding): Result {
  const read = present(second);
  const hasCast = ({ at }: Site): boolean => {
    const own = at && subject.files.find(at);
    return (
      own !== undefined && /[*&]\s*\)|_cast\b/.test(readFileSync(own.file, "latin1").split("\n")[own.line - 1] ?? "")
    );
  };
  const weight = (site: Site): number =>
    4 * Number(subject.files.first([site.at]) !== undefined) + 2 * Number(hasCast(site)) + Number(site.type?.isBare);
  const isSameType = write.object === read.object && write.type?.aliasSet === read.type?.aliasSet;
  const nameOf = ({ type }: Site): string =>
    isSameType ? `the member ${type?.field?.replace(/D\.\d+$/, "")}` : (type?.name ?? "");
  const written = nameOf(write) ? ` as ${nameOf(write)}` : "";
  const asRead = isSameType
    ? `${nameOf(read)} of another struct`
    : `another type${nameOf(read) && `, ${nameOf(read)},`}`;
  return proof(
    "source",
    `The access probe sees memory written${written} at ${placeOf(subject, write)}, and read as ${asRead} at ${placeOf(subject, read)}.`,
    {
      at: (weight(write) > weight(read) ? write : read).at,
      between: [write.at, read.at].filter((at) => at !== undefined),
      mistake: "type-punning",
    },
  );
}

/**
 * Old libraries overlap arguments without harm, by reading each element before they write it. So either a value must
 * flow from one name to the other, or the failure must go once the compiler assumes nothing.
 */
export async function overlap(
  subject: Subject,
  hooked: readonly Hooked[],
  finding: Finding,
  isOwn: boolean,
): Promise<Result> {
  const [own, other] = present(overlapOf(finding));
  const call = await statementOf(subject, subject.files.first([await callOf(subject, hooked, finding)]), own.symbol);
  const text =
    `The access probe sees ${own.base?.name} at ${placeOf(subject, own)} and ${other.base?.name} at ${placeOf(subject, other)} reach the same memory` +
    `${call ? ` in the call at ${subject.placeOf(call)}` : ""}, and one of them writes.`;
  const more = {
    at: call ?? own.at,
    mistake: subject.lead.unit.language === "fortran" ? "overlapping-arguments" : "restrict-overlap",
  } as const;
  if (!isOwn) return hint("source", `${text} That is outside the culprit.`, more);
  if (finding.kind === "flow") return proof("source", text, more);
  const options = await accepted(subject, subject.diagnosis?.assumingNothing ?? [], "bad");
  return (await subject.withOptions("check", options, "bad", "assuming nothing about pointers")) === "pass"
    ? proof("source", text, more)
    : hint("source", `${text} But it also fails if the compiler assumes nothing about pointers.`, more);
}

/** A caller without debug information has no line, so the probe runs once more with it. */
async function callOf(
  subject: Subject,
  hooked: readonly Hooked[],
  { caller, first, second }: Finding,
): Promise<Position | undefined> {
  if (!caller || caller.position) return caller?.position;
  const callers = (await subject.neighbours()).defining((name) => name === caller.symbol);
  const isSame = (each: Finding): boolean =>
    JSON.stringify([each.first.at, each.second?.at]) === JSON.stringify([first.at, second?.at]);
  return callers.length === 0
    ? undefined
    : (await runProbe(subject, hooked, callers, "the call", isSame)).findings[0]?.caller?.position;
}

/** gfortran may give a call its statement's last line, or that of the caller's head. */
async function statementOf(
  { session }: Subject,
  call: Position | undefined,
  callee: string,
): Promise<Position | undefined> {
  const unit = session.scope.graph.units.find(({ source }) => source === call?.file);
  const form = unit && fortranForm(unit);
  if (!call || !unit || !form) return call;
  const name = (await sourceNames([callee], "fortran")).get(callee) ?? callee;
  const caller = fortranProcedures(unit).findLast(({ firstLine }) => firstLine <= call.line);
  const statements = fortranStatements(sourceText(unit), form).filter(
    ({ lastLine }) => call.line <= lastLine && lastLine <= (caller?.lastLine ?? Infinity),
  );
  const named = statements.filter(({ text }) => new RegExp(String.raw`\b${name} ?\(`).test(text));
  const isHead = statements[0]?.firstLine === caller?.firstLine && statements[0] !== named[0];
  const statement = isHead ? (named.length === 1 ? named[0] : undefined) : statements[0];
  return statement && { file: call.file, line: statement.firstLine };
}

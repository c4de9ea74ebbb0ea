import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import type { SignoffRecord } from "../../src/model/record.js";
import { LEVELS, optbisect, type Setting } from "./command.js";
import { snapshot, write } from "./project.js";

/** Runs a sign-off, and checks that it leaves the tree as it was, unless it is told to write pins there. */
export function signoff(args: string[], root: string, setting: Setting = {}) {
  const before = snapshot(root);
  const { stdout, stderr, status } = optbisect(["signoff", "--repeat", "2", ...args, "--json"], root, setting);
  if (!args.includes("--write-pins") && !setting.edits) expect(snapshot(root), "the user's tree").to.deep.equal(before);
  expect(stdout, stderr).to.not.equal("");
  const record: SignoffRecord = JSON.parse(stdout);
  // The report follows the progress.
  const text = stderr.slice(stderr.search(/^(Safe|Not safe|No test|Inconclusive)/m));
  const pinned = record.pins.map(({ file }) => file ?? "link");
  return { ...record, record, status, pinned, text, firstLine: text.split("\n")[0] };
}

export const QUICK = [...LEVELS, "--depth", "file", "--test", "{}"];

export const pinsFile = (...pins: (string | object)[]) => {
  const whole = pins.map((pin) => (typeof pin === "string" ? { file: pin, flags: "-O0" } : pin));
  return join(write({ "pins.json": JSON.stringify({ version: 1, pins: whole }) }), "pins.json");
};

/** Does the steps that a report prints under "Next" for a fragment that is included. */
export function includeAsPrinted(text: string, root: string) {
  const steps = [...text.matchAll(/Put `(.*)` at the end of (.*), unless/g)];
  expect(steps, text).to.not.have.length(0);
  for (const [, line, file] of steps) appendFileSync(join(root, file), `${line}\n`);
}

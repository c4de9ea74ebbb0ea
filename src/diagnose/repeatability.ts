import { readFileSync } from "node:fs";
import { ifElf } from "../elf/file.js";
import { isFunction } from "../elf/twins/twin.js";
import { present } from "../model/collections.js";
import { digestBytes } from "../model/digest.js";
import { shownPath } from "../model/paths.js";
import { sourceNames } from "../toolchain/symbol-names.js";
import type { Facts } from "./cause.js";
import type { Subject } from "./subject.js";

/** Compiles the lead's file once more. If the code is not the same, no two compiles of it can be compared. */
export async function compilesAlike(subject: Subject, facts: Facts): Promise<boolean> {
  const { unit } = subject.lead;
  const { compiler, plan } = subject.lab.builder;
  // An object of link-time optimisation holds a random number.
  if (plan.keepLto) return true;
  const [first, second] = [await compiler.object(unit, "bad"), await subject.compile([], { attempt: 2 })];
  if (!second || second.fingerprint === first.fingerprint) return true;

  const [old, now] = [functionBytes(first.path), functionBytes(second.path)];
  const symbol = [...old.keys()].find((name) => old.get(name) !== now.get(name));
  const where =
    symbol === undefined
      ? "only its data differs, as under __TIME__"
      : `the first function that differs is ${(await sourceNames([symbol], unit.language)).get(symbol)}`;
  facts.evidence.push(
    `One command compiles ${shownPath(unit.source, subject.cwd)} to different objects twice: ${where}.`,
  );
  return symbol === undefined;
}

/** In the order of the file. */
function functionBytes(path: string): Map<string, string> {
  const functions = ifElf(readFileSync(path), (file) =>
    file
      .symbols()
      .filter(isFunction)
      .filter(({ size }) => size > 0)
      .sort((a, b) => present(a.section).offset + a.value - present(b.section).offset - b.value)
      .map(
        ({ name, section, value, size }) =>
          [name, digestBytes(file.contents(present(section)).subarray(value, value + size))] as const,
      ),
  );
  return new Map(functions);
}

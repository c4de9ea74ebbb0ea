import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { present } from "../../model/collections.js";
import { shownPath } from "../../model/paths.js";
import type { Termination } from "../../model/run.js";
import { isFile } from "../../store/file-hashes.js";
import { findProgram } from "../../system/find-program.js";
import { cmakeSetting } from "../systems/cmake-cache.js";
import { distinctNames, type Failure, type SuiteFinder } from "./suite.js";

const listingSchema = z.object({
  tests: z.array(
    z.object({
      name: z.string(),
      command: z.array(z.string()).default([]),
      properties: z.array(z.object({ name: z.string(), value: z.unknown() })).default([]),
    }),
  ),
});

const SIGNALS: Readonly<Record<string, string>> = {
  SEGFAULT: "SIGSEGV",
  ILLEGAL: "SIGILL",
  NUMERICAL: "SIGFPE",
  "Bus error": "SIGBUS",
  "Subprocess aborted": "SIGABRT",
  "Child aborted": "SIGABRT",
};

export const findCTest: SuiteFinder = async (
  { root: folder, unbuilt: unbuiltPrograms, configuration },
  scratch,
  ask,
) => {
  if (!isFile(join(folder, "CTestTestfile.cmake"))) return undefined;
  // CTest writes logs where it runs, so it runs in a folder that only points to the build.
  writeFileSync(join(scratch, "CTestTestfile.cmake"), `subdirs([==[${folder}]==])\n`);
  if (isFile(join(folder, "CTestCustom.cmake")))
    copyFileSync(join(folder, "CTestCustom.cmake"), join(scratch, "CTestCustom.cmake"));
  const program = findProgram(cmakeSetting(folder, "CMAKE_CTEST_COMMAND") ?? "ctest", folder) ?? "ctest";
  const ctest = ["env", "-C", scratch, program, ...(configuration ? ["-C", configuration.name] : [])];

  const { tests } = listingSchema.parse(JSON.parse(await ask([...ctest, "--show-only=json-v1"])));
  const property = (at: number, key: string): unknown => tests[at]?.properties.find(({ name }) => name === key)?.value;
  const names = distinctNames(
    tests.map(({ name }, at) => ({
      name,
      place: shownPath(z.string().catch(folder).parse(property(at, "WORKING_DIRECTORY")), folder),
    })),
  );
  const unbuilt = new Set(unbuiltPrograms);
  return {
    tool: "CTest",
    cases: tests.map(({ name, command }, at) => ({
      name: present(names[at]),
      givenName: name,
      // CTest leaves out the command of a test whose program it cannot find.
      isUnbuilt:
        command.length === 0 ||
        command.flatMap((word) => [word, ...word.split(/[\s=;|&"']+/)]).some((word) => unbuilt.has(word)),
      selector: String(at + 1),
      words: command,
      after: z.array(z.string()).catch([]).parse(property(at, "DEPENDS")),
    })),
    resultFiles: ["LastTestsFailed.log", "LastTestsDisabled.log", "LastTest.log"].map((name) =>
      join(scratch, "Testing/Temporary", name),
    ),
    command: (cases, seconds) => [
      ...ctest,
      "--output-on-failure",
      ...(seconds === undefined ? [] : ["--timeout", String(Math.ceil(seconds))]),
      ...(cases ? ["-I", `0,0,0,${cases.map(({ selector }) => selector).join()}`] : []),
    ],
    failures: ([failed, notRun, log = ""], status, output) => {
      const entriesOf = (list = "", isSkipped: boolean): [string, Failure][] =>
        (list.match(/^\d+(?=:)/gm) ?? [])
          .map(Number)
          .map((number) => [
            names[number - 1] ?? String(number),
            { termination: terminationIn(output, number), output: outputIn(log, number), isSkipped },
          ]);
      const failures = status === 0 ? [] : entriesOf(failed, false);
      return status === 0 || failures.length > 0 ? new Map([...entriesOf(notRun, true), ...failures]) : undefined;
    },
  };
};

/** CTest tells how a test ended only in the summary that it prints last, and in words of its own. */
function terminationIn(output: string, number: number): Termination | undefined {
  const [, word = ""] = [...output.matchAll(new RegExp(String.raw`^\s+${number} - .*\(([^()]*)\)`, "gm"))].at(-1) ?? [];
  const name = SIGNALS[word] ?? /^SIG[A-Z]+$/.exec(word)?.[0];
  return name ? { kind: "signal", name } : word === "Timeout" ? { kind: "hang" } : undefined;
}

const outputIn = (log: string, number: number): string | undefined =>
  new RegExp(String.raw`^${number}/\d+ Test: [^]*?^Output:\n-+\n([^]*?)<end of output>$`, "m").exec(log)?.[1];

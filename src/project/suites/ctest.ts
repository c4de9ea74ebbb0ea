import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Termination } from "../../model/run.js";
import { isFile } from "../../store/file-hashes.js";
import { findProgram } from "../../system/find-program.js";
import { cmakeSetting } from "../systems/cmake-cache.js";
import type { SuiteFinder } from "./suite.js";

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

export const findCTest: SuiteFinder = async (folder, scratch, ask) => {
  if (!isFile(join(folder, "CTestTestfile.cmake"))) return undefined;
  // CTest writes logs where it runs, so it runs in a folder that only points to the build.
  writeFileSync(join(scratch, "CTestTestfile.cmake"), `subdirs([==[${folder}]==])\n`);
  if (isFile(join(folder, "CTestCustom.cmake")))
    copyFileSync(join(folder, "CTestCustom.cmake"), join(scratch, "CTestCustom.cmake"));
  const configuration = cmakeSetting(folder, "CMAKE_CONFIGURATION_TYPES")?.split(";")[0];
  const program = findProgram(cmakeSetting(folder, "CMAKE_CTEST_COMMAND") ?? "ctest", folder) ?? "ctest";
  const ctest = ["env", "-C", scratch, program, ...(configuration ? ["-C", configuration] : [])];

  const { tests } = listingSchema.parse(JSON.parse(await ask([...ctest, "--show-only=json-v1"])));
  return {
    tool: "CTest",
    cases: tests.map(({ name, command, properties }, at) => ({
      name,
      selector: String(at + 1),
      words: command,
      after: z
        .array(z.string())
        .catch([])
        .parse(properties.find((property) => property.name === "DEPENDS")?.value),
    })),
    resultFile: join(scratch, "Testing/Temporary/LastTestsFailed.log"),
    command: (cases, seconds) => [
      ...ctest,
      "--output-on-failure",
      ...(seconds === undefined ? [] : ["--timeout", String(Math.ceil(seconds))]),
      ...(cases ? ["-I", `0,0,0,${cases.map(({ selector }) => selector).join()}`] : []),
    ],
    failures: (results, status, output) => {
      if (status === 0) return new Map();
      const failed = results?.split("\n").flatMap((line) => /^\d+:(.*)$/.exec(line)?.[1] ?? []);
      return failed && new Map(failed.map((name) => [name, terminationIn(output, name)]));
    },
  };
};

/** CTest tells how a test ended only in the summary that it prints last, and in words of its own. */
function terminationIn(output: string, test: string): Termination | undefined {
  const [, word = ""] = /^([^)]*)\)/.exec(output.split(` - ${test} (`).at(-1) ?? "") ?? [];
  const name = SIGNALS[word] ?? /^SIG[A-Z]+$/.exec(word)?.[0];
  return name ? { kind: "signal", name } : word === "Timeout" ? { kind: "hang" } : undefined;
}

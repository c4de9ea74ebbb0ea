import { join } from "node:path";
import { z } from "zod";
import { readJsonFile } from "../../config/json-file.js";
import type { Termination } from "../../model/run.js";
import { isFile } from "../../store/file-hashes.js";
import { terminationOf } from "../../system/supervise.js";
import type { SuiteFinder } from "./suite.js";

const listingSchema = z.array(
  z.object({ name: z.string(), cmd: z.array(z.string()), suite: z.array(z.string()), timeout: z.number().nullish() }),
);
const resultSchema = z.object({ name: z.string(), result: z.string(), returncode: z.number().nullish() });
const PASSING = ["OK", "SKIP", "EXPECTEDFAIL", "IGNORED"];

export const findMesonTests: SuiteFinder = (folder, scratch) => {
  const listing = join(folder, "meson-info/intro-tests.json");
  if (!isFile(listing)) return Promise.resolve(undefined);
  const tests = listingSchema.parse(readJsonFile(listing, "Run `meson setup --reconfigure` on the build."));
  const shortest = tests.reduce(
    (least, { timeout }) => (timeout && timeout > 0 ? Math.min(least, timeout) : least),
    Infinity,
  );
  const longestFirst = tests.map(({ name }) => name).sort((a, b) => b.length - a.length);
  /** The log puts the project and suite before a test's name. */
  const nameOf = (logged: string): string =>
    longestFirst.find((name) => logged === name || logged.endsWith(` / ${name}`) || logged.endsWith(`:${name}`)) ??
    logged;

  return Promise.resolve({
    tool: "Meson",
    cases: tests.map(({ name, cmd, suite }) => ({
      name,
      selector: `${suite[0]?.split(":")[0] ?? ""}:${name}`,
      words: cmd,
      after: [],
    })),
    resultFile: join(scratch, "log.json"),
    command: (cases, seconds) => [
      ...["meson", "test", "-C", folder, "--no-rebuild", "--print-errorlogs", "--logbase", join(scratch, "log")],
      ...(seconds !== undefined && seconds < shortest && shortest < Infinity
        ? ["--timeout-multiplier", String(seconds / shortest)]
        : []),
      ...(cases?.map(({ selector }) => selector) ?? []),
    ],
    failures: (results) => {
      const logged = results
        ?.split("\n")
        .filter((line) => line.endsWith("}"))
        .map((line) => resultSchema.parse(JSON.parse(line)));
      const failed = logged?.filter(({ result }) => !PASSING.includes(result));
      return logged?.length ? new Map(failed?.map((test) => [nameOf(test.name), terminationIn(test)])) : undefined;
    },
  });
};

function terminationIn({ result, returncode }: z.infer<typeof resultSchema>): Termination {
  const code = returncode ?? 0;
  return result === "TIMEOUT" ? { kind: "hang" } : terminationOf({ status: code < 0 ? 128 - code : code });
}

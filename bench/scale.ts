// How optbisect's own time and memory grow with the build.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { DryRun } from "../src/model/dry-run.js";
import type { Report } from "../src/model/report.js";
import { generate, SIDE_OPTIONS } from "./generated.js";
import { filesOf, optbisect, rounded, sameNames, type Measured } from "./measure.js";
import { emptyFolder } from "./packages.js";

const DATABASE_MEGABYTES = 200;
const RESULT_BYTES = 1e9;

function searched(size: number): Measured<Report> {
  const root = generate("scale", size);
  const culprit = Math.floor(0.618 * size);
  const result = optbisect([...SIDE_OPTIONS, "--test", `{} 100 -1 ${culprit}`], join(root, "src"), join(root, "work"));
  if (!sameNames(filesOf(result.report), [`u${culprit}.c`])) throw new Error(`named ${filesOf(result.report).join()}`);
  return result;
}

/** 10,000 units, whose commands are long enough to fill the file. */
function largeDatabase(): Measured<DryRun> {
  const root = generate("scale", 10_000);
  const path = join(root, "src/compile_commands.json");
  const entries = JSON.parse(readFileSync(path, "utf8")) as { command: string }[];
  const folder = (at: number): string => ` -I/opt/vendor/component-${String(at).padStart(4, "0")}/include/generated`;
  const amount = Math.ceil((DATABASE_MEGABYTES * 2 ** 20) / entries.length / folder(0).length);
  const flags = Array.from({ length: amount }, (_, at) => folder(at)).join("");
  writeFileSync(path, JSON.stringify(entries.map((entry) => ({ ...entry, command: entry.command + flags }))));
  return optbisect<DryRun>([...SIDE_OPTIONS, "--dry-run"], join(root, "src"), join(root, "work"));
}

/** One file moves every one of its values. */
function largeResult(): Measured<Report> {
  const root = emptyFolder("result");
  const loop = `for (long at = 1; at <= ${RESULT_BYTES / 8}; at++) { double x = value(at); fwrite(&x, 8, 1, file); }`;
  writeFileSync(join(root, "value.c"), "double value(long at) { return at / 3.0; }\n");
  writeFileSync(
    join(root, "main.c"),
    `#include <stdio.h>\ndouble value(long);\nint main(void) { FILE *file = fopen("r.bin", "w"); ${loop} }\n`,
  );
  const entries = ["main.c", "value.c"].map((file) => ({ directory: root, file, command: `gcc -c ${file}` }));
  writeFileSync(join(root, "compile_commands.json"), JSON.stringify(entries));
  const args = ["--good", "-O2", "--bad", "-O2 -freciprocal-math", "--compare-file", "r.bin", "--binary", "real8"];
  const result = optbisect(args, root, emptyFolder("result-work"));
  if (!sameNames(filesOf(result.report), ["value.c"])) throw new Error(`named ${filesOf(result.report).join()}`);
  return result;
}

export function scale(): void {
  const row = ({ seconds, ownSeconds, megabytes }: Measured<unknown>): Record<string, number> => ({
    "time (s)": rounded(seconds, 1),
    "own CPU time (s)": rounded(ownSeconds, 1),
    "memory (MB)": Math.round(megabytes),
  });
  const [small, large] = [searched(1000), searched(10_000)];
  console.table({
    "1,000 units": row(small),
    "10,000 units": row(large),
    [`--dry-run of a ${DATABASE_MEGABYTES} MB database`]: row(largeDatabase()),
    "A result file of 1 GB": row(largeResult()),
  });
  console.log(
    `Its own time grows ${rounded(large.ownSeconds / small.ownSeconds, 1)} times. Test runs: ${small.report.stats.testRuns} and ${large.report.stats.testRuns}.`,
  );
}

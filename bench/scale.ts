// How optbisect's own time and memory grow with the build.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { DryRun } from "../src/model/dry-run.js";
import type { Report } from "../src/model/report.js";
import { generate, SIDE_OPTIONS } from "./generated.js";
import { filesOf, optbisect, rounded, sameNames, type Measured } from "./measure.js";

const DATABASE_MEGABYTES = 200;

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
  });
  console.log(
    `Its own time grows ${rounded(large.ownSeconds / small.ownSeconds, 1)} times. Test runs: ${small.report.stats.testRuns} and ${large.report.stats.testRuns}.`,
  );
}

// How often the file, the verdict and the line are right, on the programs of bench/cases.

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { groupBy, unique } from "../src/model/collections.js";
import { filesOf, optbisect, sameNames } from "./measure.js";
import { emptyFolder } from "./packages.js";

const CASES = join(import.meta.dirname, "cases");

interface Case {
  compiler: string;
  flags?: string[];
  sources: string[];
  good: string;
  bad: string;
  file: string;
  fault: string;
  /** Each line at which the mistake may be pointed out. */
  faultLines?: string[];
}

function searched(name: string): Record<"name" | "file" | "verdict" | "line", string> & { runs: number } {
  const folder = emptyFolder("verdicts");
  cpSync(join(CASES, name), folder, { recursive: true });
  const answer = JSON.parse(readFileSync(join(folder, "case.json"), "utf8")) as Case;
  rmSync(join(folder, "case.json"));
  const { compiler, flags = [], sources, good, bad, faultLines } = answer;
  const entries = sources.map((file) => ({ directory: folder, file, arguments: [compiler, ...flags, "-c", file] }));
  writeFileSync(join(folder, "compile_commands.json"), JSON.stringify(entries));

  const sides = ["--good", good, "--bad", bad, "--test", "{}"];
  const { report } = optbisect(sides, folder, emptyFolder("verdicts-work"), "cause");
  const { fault = "unknown", at } = report.culprits[0]?.cause ?? {};
  const rightIf = (isRight: boolean): string => (isRight ? "right" : "wrong");
  const line = rightIf(faultLines?.includes(`${at?.file}:${at?.line}`) === true);
  return {
    name,
    file: rightIf(sameNames(unique(filesOf(report)), [answer.file])),
    verdict: fault === "unknown" ? fault : rightIf(fault === answer.fault),
    line: !faultLines ? "" : fault === "unknown" ? `${line}, as the likeliest` : line,
    runs: report.stats.testRuns,
  };
}

export function verdicts(): void {
  const rows = readdirSync(CASES).map(searched);
  console.table(rows);
  for (const column of ["file", "verdict", "line"] as const) {
    const counts = [...groupBy(rows, (row) => row[column])].filter(([word]) => word !== "");
    console.log(`${column}: ${counts.map(([word, { length }]) => `${length} ${word}`).join("; ")}`);
  }
}

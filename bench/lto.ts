// What a search costs when the failure needs link-time optimisation.

import { join } from "node:path";
import { optbisect, rounded, sameNames } from "./measure.js";
import { emptyFolder } from "./packages.js";
import { secondsToBuild, yamlWithLto } from "./subjects.js";

const WAYS = [
  ["g++", "-flto"],
  ["clang++", "-flto"],
  ["clang++", "-flto=thin"],
] as const;

export async function lto(): Promise<void> {
  const rows: Record<string, Record<string, number>> = {};
  for (const [compiler, flag] of WAYS) {
    const subject = yamlWithLto(compiler, flag);
    const build = await secondsToBuild(subject, "bad");
    for (const depth of ["file", "function", "cause"]) {
      const args = [...subject.sides, "--test", subject.test];
      const { report, seconds } = optbisect(args, join(subject.root, "bad"), emptyFolder("lto-work"), depth);
      const names = report.culprits.flatMap(({ members }) => members.map((member) => member.function ?? ""));
      if (!sameNames(names, depth === "file" ? ["", ""] : ["BitsOf", subject.function]))
        throw new Error(`named ${names.join()}`);
      rows[`${compiler} ${flag}, to the ${depth}`] = {
        "one build (s)": rounded(build, 0),
        "test runs": report.stats.testRuns,
        links: report.stats.links,
        "time / one build": rounded(seconds / build, 1),
      };
    }
  }
  console.table(rows);
}

// A first search of a project that has been built, against one clean build of it.

import { join } from "node:path";
import type { Report } from "../src/model/report.js";
import { optbisect, rounded } from "./measure.js";
import { median } from "./packages.js";
import { generated, lapack, secondsOfBaseline, secondsToBuild, type Subject, yaml } from "./subjects.js";

async function measured(subject: Subject): Promise<Record<string, number>> {
  const { root, sides, test } = subject;
  const oneBuild = await secondsToBuild(subject, "bad");
  const result = optbisect<Report>([...sides, "--test", test, "."], join(root, "bad"), join(root, "work"), "function");
  const { culprits, runs, stats, leftAsBuilt = 0 } = result.report;
  const named = culprits.flatMap(({ members }) => members.map((member) => member.function)).join();
  if (named !== subject.function) throw new Error(`named ${named}, not ${subject.function}`);
  const tests = runs.reduce((sum, run) => sum + run.seconds, 0);
  const plain = median(runs.filter(({ step }) => step === "file").map((run) => run.seconds));
  const baseline = (await secondsToBuild(subject, "good")) + (await secondsOfBaseline(subject));
  return {
    units: stats.units,
    used: stats.units - leftAsBuilt,
    compiles: stats.compiles,
    "one build (s)": rounded(oneBuild, 1),
    "besides tests / build": rounded((result.seconds - tests) / oneBuild),
    "all / build": rounded(result.seconds / oneBuild),
    "baseline / build": rounded(baseline / oneBuild),
    "plain run (s)": rounded(plain),
    "traced / plain": rounded((runs.find(({ step }) => step === "coverage")?.seconds ?? NaN) / plain),
    "own CPU (s)": rounded(result.ownSeconds, 1),
    "memory (MB)": Math.round(result.megabytes),
  };
}

const SUBJECTS: Record<string, () => Subject> = {
  LAPACK: lapack,
  "yaml-cpp": yaml,
  "generated, every unit runs": () => generated(256, 20),
  "generated, 10,000 units": () => generated(10_000, 0, 100),
};

export async function cost(): Promise<void> {
  for (const [name, subject] of Object.entries(SUBJECTS)) console.log(name, await measured(subject()));
}

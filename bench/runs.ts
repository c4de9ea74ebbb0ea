// Test runs for each kind of fault, counted by the test itself, beside those of the baseline.

import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { seeded } from "../test/support/random.js";
import { place, range } from "../test/support/target.js";
import { generate, SIDE_OPTIONS } from "./generated.js";
import { baseline, filesOf, optbisect, sameNames, sh } from "./measure.js";

const UNITS = 256;
const PLACEMENTS = 8;

const SCENARIOS = [
  { fault: "one culprit", sizes: [1] },
  { fault: "four culprits", sizes: [1, 1, 1, 1] },
  { fault: "a pair", sizes: [2] },
  { fault: "a triple", sizes: [3] },
  { fault: "a crash", sizes: [1], crashes: true },
  { fault: "fails in 80% of runs", sizes: [1], percent: 80 },
  { fault: "fails in 30% of runs", sizes: [1], percent: 30 },
];

export function testRuns(): void {
  const root = generate("runs", UNITS);
  const [work, tally] = [join(root, "work"), join(root, "tally")];
  sh("ninja -C good && ninja -C bad && cp -a good mixed", root);
  const counted = (search: () => string[], truth: readonly string[]): { runs: number; right: number } => {
    writeFileSync(tally, "");
    const right = Number(sameNames(search(), truth));
    return { runs: statSync(tally).size, right };
  };

  const rows = SCENARIOS.map(({ fault, sizes, crashes, percent = 100 }) => {
    const results = range(PLACEMENTS).map((seed) => {
      const groups = place(UNITS, sizes, seeded(seed));
      const truth = groups.flat().map((unit) => `u${unit}.c`);
      const test = (program: string): string =>
        `printf . >>${quote(tally)}; ${program} ${percent} ${crashes ? groups.join() : -1} ${groups.map((group) => group.join("+")).join(" ")}`;
      return {
        optbisect: counted(
          () => filesOf(optbisect([...SIDE_OPTIONS, "--test", test("{}")], join(root, "src"), work).report),
          truth,
        ),
        baseline: counted(
          () =>
            baseline(
              ["good", "bad", "mixed"].map((name) => join(root, name)),
              test("./program"),
            ),
          truth,
        ),
      };
    });
    const summary = (tool: "optbisect" | "baseline"): string => {
      const total = (key: "runs" | "right"): number => results.reduce((sum, each) => sum + each[tool][key], 0);
      return `${(total("runs") / PLACEMENTS).toFixed(1)} runs, ${total("right")} of ${PLACEMENTS} right`;
    };
    return [fault, { optbisect: summary("optbisect"), baseline: summary("baseline") }];
  });
  console.table(Object.fromEntries(rows));
}

// How often the search is right under a flaky test. The test is simulated, since this takes thousands of searches.

import { passesToRuleOut } from "../src/model/odds.js";
import { seeded } from "../test/support/random.js";
import { guilty, place, range, simulate, spelled } from "../test/support/target.js";

const ITEMS = 64;
const SEARCHES = 1000;

/** `sizes` are those of the guilty groups. Without any, every mix fails by chance, the good build included. */
const SCENARIOS = [
  { fault: "one culprit", sizes: [1] },
  { fault: "a pair", sizes: [2] },
  { fault: "two culprits", sizes: [1, 1] },
  { fault: "none, and any mix fails", sizes: [] },
];

export async function odds(): Promise<void> {
  const rows: Record<string, Record<string, number>> = {};
  for (const { fault, sizes } of SCENARIOS) {
    const row = (rows[fault] = { searches: SEARCHES, right: 0, "name an innocent": 0 });
    for (const seed of range(SEARCHES)) {
      const random = seeded(seed);
      const [rate, groups] = [0.1 + 0.8 * random(), place(ITEMS, sizes, random)];
      const verdictOf = sizes.length > 0 ? guilty(groups) : (): "fail" => "fail";
      const run = (bad: Set<number>): string => (random() < rate ? verdictOf(bad) : "pass");
      // No search starts after a failing run of the good build.
      const { found } =
        run(new Set()) === "fail"
          ? { found: [] }
          : await simulate(ITEMS, run, {
              closes: true,
              repeatBadEnd: (passes: number) => passes < passesToRuleOut(0.1),
            });
      row.right += Number(found.join() === spelled(groups).join());
      row["name an innocent"] += Number(found.some((group) => !spelled(groups).includes(group)));
    }
  }
  console.table(rows);
}

import type { Mix, Space } from "../../model/mix.js";
import type { Run } from "../../model/run.js";
import type { Lab } from "../lab.js";
import { SpaceSearch } from "../search-space.js";
import { type FunctionItem, itemName } from "./mixer.js";

export interface FunctionGroup {
  items: FunctionItem[];
  mix: Mix;
  run: Run;
  inseparable: boolean;
}

export type FunctionResult =
  { groups: FunctionGroup[]; complete: boolean } | { groups?: undefined; problem: string; hidden?: boolean };

const PROBLEMS = {
  clean: "the failure disappears when it is built for mixing functions",
  untestable: "the test cannot tell when it is built for mixing functions",
  flaky: "the same mix of functions both passed and failed",
  "not monotone": "one bad function hides another's fault",
} as const;

/** Checks both ends of one way of mixing, and then searches it. */
export async function searchFunctions(lab: Lab, space: Space<FunctionItem>): Promise<FunctionResult> {
  const searcher = new SpaceSearch({ name: "function", space, nameOf: itemName }, lab.trials, lab.emit);
  if (space.items.length === 0) return { problem: PROBLEMS.clean, hidden: true };
  const good = await searcher.goodEnd();
  if (good.verdict !== "pass")
    return { problem: `built for mixing functions, the good side does not pass (${good.ending})` };
  const result = await searcher.run(lab.searchOptions);
  if (result.outcome !== "found") return { problem: PROBLEMS[result.outcome], hidden: result.outcome === "clean" };
  return {
    groups: result.groups.map(({ members, inseparable }) => ({
      items: members,
      mix: space.mix(members),
      run: searcher.failureOf(members),
      inseparable,
    })),
    complete: result.restPasses === true && result.setAside.length === 0,
  };
}

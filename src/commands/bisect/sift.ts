import type { Culprit } from "../../model/culprit.js";
import type { Lab } from "../../session/lab.js";
import { sidesMayDisagree, siftByNeed, siftByThreads } from "../../locate/mix-faults.js";
import { unique } from "../../model/collections.js";
import { OutOfRuns } from "../../model/errors.js";
import { listed } from "../../model/wording.js";
import { memberName } from "../../report/sentences.js";
import { membersOf } from "./culprits.js";
import type { Prepared } from "../../session/prepare.js";

/** Drops the culprits that fail only because they were mixed with code of the other side. */
export async function withoutMixFaults(
  lab: Lab,
  { builder, differences, space }: Prepared,
  culprits: Culprit[],
  level: "file" | "function",
): Promise<Culprit[]> {
  if (culprits.length < 2 || !(await sidesMayDisagree(builder, differences))) return culprits;
  const everything = space.mix(space.items);
  try {
    const byThreads = culprits.every(({ isThreaded }) => isThreaded)
      ? await siftByThreads(lab, everything, culprits)
      : undefined;
    const { kept, dropped } =
      byThreads ?? (level === "file" ? await siftByNeed(lab, everything, culprits) : { kept: culprits, dropped: [] });
    const names = unique(dropped.map((culprit) => membersOf(culprit, builder.plan.cwd).map(memberName).join(" + ")));
    if (names.length > 0) {
      lab.note(
        `Not blamed, since only a mix fails by them and the bad build does not: ${listed(names, 12)}. The sides disagree there on a layout, or on whether a variable is static.`,
      );
    }
    return kept;
  } catch (error) {
    if (!(error instanceof OutOfRuns)) throw error;
    lab.note("No runs were left to check whether some of these culprits fail only in a mix.");
    return culprits;
  }
}

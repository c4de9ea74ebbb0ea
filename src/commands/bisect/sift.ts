import type { Finding } from "../../model/culprit.js";
import type { Lab } from "../../session/lab.js";
import { sidesMayDisagree, siftByNeed, siftByThreads } from "../../locate/mix-faults.js";
import { unique } from "../../model/collections.js";
import { OutOfRuns } from "../../model/errors.js";
import { listed } from "../../model/wording.js";
import { memberName } from "../../report/sentences.js";
import { membersOf } from "./culprits.js";
import type { Prepared } from "../../session/prepare.js";

/** Drops the findings that fail only because they were mixed with code of the other side. */
export async function withoutMixFaults(
  lab: Lab,
  { builder, differences, space }: Prepared,
  findings: Finding[],
  level: "file" | "function",
): Promise<Finding[]> {
  if (findings.length < 2 || !(await sidesMayDisagree(builder, differences))) return findings;
  const everything = space.mix(space.items);
  try {
    const byThreads = findings.every(({ isThreaded }) => isThreaded)
      ? await siftByThreads(lab, everything, findings)
      : undefined;
    const { kept, dropped } =
      byThreads ?? (level === "file" ? await siftByNeed(lab, everything, findings) : { kept: findings, dropped: [] });
    const names = unique(dropped.map((finding) => membersOf(finding, builder.plan.cwd).map(memberName).join(" + ")));
    if (names.length > 0) {
      lab.note(
        `Not blamed, since only a mix fails by them and the bad build does not: ${listed(names, 12)}. The sides disagree there on a layout, or on whether a variable is static.`,
      );
    }
    return kept;
  } catch (error) {
    if (!(error instanceof OutOfRuns)) throw error;
    lab.note("No runs were left to check whether some of these culprits fail only in a mix.");
    return findings;
  }
}

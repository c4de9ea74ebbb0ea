// The first run of a pass in the link that makes the culprit fail.

import { linkDialect, linkMessages } from "../../../build/link/link-messages.js";
import { present, unique } from "../../../model/collections.js";
import { unlessRefused } from "../../../model/errors.js";
import type { Verdict } from "../../../model/run.js";
import type { Option } from "../../../model/unit.js";
import { count, listed } from "../../../model/wording.js";
import { firstFailing } from "../../../search/first-failing.js";
import type { Limit, Pass } from "../../../toolchain/diagnosis/diagnosis.js";
import { type Check, fact, noAnswer } from "../../check.js";
import { Subject } from "../../subject.js";
import { dispensable } from "../pass.js";

interface Passes {
  /** For each link, in order. */
  lists: Pass[][];
  limit: Limit;
}

export const passOfTheLink: Check = {
  id: "pass",
  applies: ({ session, diagnosis }) => session.plan.keepLto && diagnosis !== undefined,
  async run(subject) {
    const { lists, limit } = await passesOf(subject);
    const all = Math.max(0, ...lists.map(({ length }) => length));
    if (all === 0) return [];
    const probe = (most: number): Promise<Verdict> =>
      subject.withLink("pass", `${most} of ${count(all, "pass run")} in the link`, limit(most));
    const none = await probe(0);
    if (none === "fail") return [fact("It fails with every optional pass of the link off too.")];
    if (none === "skip")
      return [noAnswer(undefined, "No pass is named: with its passes off, the link fails or the test cannot tell.")];
    const { passing, failing } = await firstFailing(0, all, probe);
    const suspects = lists.flatMap((list) => list.slice(passing, failing));
    const [name = "", ...others] = unique(suspects.map((pass) => pass.name));
    if (others.length > 0)
      return [
        noAnswer(undefined, `The guilty pass is one of ${listed([name, ...others])}, which cannot be tested apart.`),
      ];
    return [fact(`It first fails after the link's pass ${name}.`, { pass: { name } })];
  },
};

async function passesOf(subject: Subject): Promise<Passes> {
  const { session, base, commands } = subject;
  const { builder, scope } = session;
  const method = present(subject.diagnosis).passes;
  const { linkTime } = commands.bad.toolchain.family;
  const dialect = await linkDialect(builder, scope.graph);
  if (linkTime?.limitPasses) {
    const limit: Limit = (most) => linkTime.limitPasses?.(most, dialect) ?? [];
    return {
      limit,
      lists: (await linkMessages(builder, scope.graph, base, limit(-1))).map((text) => method.read(text)),
    };
  }
  const links = async (linkOptions: readonly Option[]): Promise<boolean> =>
    (await unlessRefused(builder.build({ ...base, linkOptions }, scope.graph))) !== undefined;
  const passes = await dispensable(subject, method, links);
  return { lists: [passes], limit: (most) => method.limit(passes, most) };
}

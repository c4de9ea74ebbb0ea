// The search for the flags that cure a culprit, or that bring it about.

import { allEnded } from "../model/collections.js";
import { OutOfRuns, unlessRefused } from "../model/errors.js";
import type { Verdict } from "../model/run.js";
import type { Option, Side } from "../model/unit.js";
import { search } from "../search/search.js";
import type { Switches } from "../toolchain/diagnosis/diagnosis.js";
import { onlyIn, undoing } from "../toolchain/diagnosis/remedies.js";
import { spelling } from "../toolchain/dialect.js";
import type { Subject } from "./subject.js";

export function switchesOf(
  { diagnosis, commands: { good, bad }, session }: Subject,
  floor: readonly Option[] = [],
): Promise<Switches> {
  const named = onlyIn(bad.options, good.options);
  const plain = { triggers: named, undoings: named.map(undoing).filter((option) => option !== undefined), others: [] };
  return (
    diagnosis?.switches([...good.options, ...floor], bad.options, (words) => session.plan.toolchains.ask(bad, words)) ??
    Promise.resolve(plain)
  );
}

/** The fewest of `options` for which `verdictOf` fails. */
export async function fewest(
  options: readonly Option[],
  verdictOf: (some: readonly Option[]) => Promise<Verdict>,
): Promise<Option[] | undefined> {
  const result = await search([...new Map(options.map((option) => [spelling(option), option])).values()], verdictOf, {
    first: true,
    trusted: true,
  });
  if (result.outcome === "unfinished") throw new OutOfRuns(result.reason);
  return result.outcome === "found" ? result.groups[0]?.members : undefined;
}

/** One option that a compiler refuses would spoil every set that holds it. */
export async function accepted(subject: Subject, options: readonly Option[], side: Side): Promise<Option[]> {
  const { compiler } = subject.session.builder;
  if (
    options.length === 0 ||
    (await unlessRefused(allEnded(subject.units.map((unit) => compiler.changed(unit, side, { added: options })))))
  )
    return [...options];
  const half = options.length >> 1;
  return half === 0
    ? []
    : (
        await allEnded([accepted(subject, options.slice(0, half), side), accepted(subject, options.slice(half), side)])
      ).flat();
}

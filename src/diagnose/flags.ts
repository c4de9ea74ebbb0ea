// The flags that cure a culprit, and those that bring it about.

import { allEnded } from "../model/collections.js";
import { OutOfRuns } from "../model/errors.js";
import type { Verdict } from "../model/run.js";
import type { Option, Side } from "../model/unit.js";
import { search } from "../search/search.js";
import type { Switches } from "../toolchain/diagnosis/diagnosis.js";
import { onlyIn, relaxesArithmetic, undoing } from "../toolchain/diagnosis/remedies.js";
import { spelling } from "../toolchain/dialect.js";
import { levelOf, levelRank } from "../toolchain/options.js";
import { type Facts, spelled } from "./cause.js";
import { briefly, type Subject, unlessRefused } from "./subject.js";

const INVERTED: Record<Verdict, Verdict> = { pass: "fail", fail: "pass", skip: "skip" };

function switchesOf(
  { diagnosis, commands: { good, bad }, lab }: Subject,
  floor: readonly Option[] = [],
): Promise<Switches> {
  const named = onlyIn(bad.options, good.options);
  const plain = { triggers: named, undoings: named.map(undoing).filter((option) => option !== undefined), others: [] };
  return (
    diagnosis?.switches([...good.options, ...floor], bad.options, (words) =>
      lab.builder.plan.toolchains.ask(bad, words),
    ) ?? Promise.resolve(plain)
  );
}

/** The fewest of `options` for which `verdictOf` fails. */
async function fewest(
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
async function accepted(subject: Subject, options: readonly Option[], side: Side): Promise<Option[]> {
  const { compiler } = subject.lab.builder;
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

/** Tries the flags that explain, then those that undo the difference between the sides, then any other. */
export async function findCure(subject: Subject, facts: Facts): Promise<void> {
  const { good, bad } = subject.commands;
  const arithmetic =
    bad.options.some(relaxesArithmetic) ||
    onlyIn(bad.options, good.options).some(([name = ""]) => name.startsWith("-m"));
  const remedies = subject.diagnosis?.remedies(subject.lead.unit.language, arithmetic) ?? [];
  for (const remedy of remedies) {
    if ((await subject.withOptions("cure", remedy.options)) !== "pass") continue;
    Object.assign(facts, { cure: remedy.options, remedy });
    facts.evidence.push(`${spelled(remedy.options)} cures it, which suggests that ${remedy.meaning}.`);
    return;
  }
  const { undoings, others } = await switchesOf(subject);
  for (const options of [undoings, [...remedies.flatMap((remedy) => remedy.options), ...undoings, ...others]]) {
    const cure = await fewest(
      await accepted(subject, options, "bad"),
      async (some) => INVERTED[await subject.withOptions("flag", some)],
    );
    if (!cure || (await subject.withOptions("cure", cure)) !== "pass") continue;
    facts.cure = cure;
    facts.remedy = remedies.find((remedy) => cure.some((option) => remedy.options.includes(option)));
    if (remedies.length > 0 && !facts.remedy)
      facts.evidence.push("No flag that would explain it, such as -fwrapv, cures it.");
    facts.evidence.push(`${spelled(facts.cure)} cures it.`);
    return;
  }
}

/** When no documented flag cures it, GCC can still switch off the guilty pass. */
export async function cureByPass(subject: Subject, facts: Facts): Promise<void> {
  if (facts.cure) return;
  const off = facts.pass?.off;
  if (off && (await subject.withOptions("cure", off)) === "pass") facts.cure = off;
  facts.evidence.push(facts.cure ? `${spelled(facts.cure)} cures it.` : "No flag that was tried cures it.");
}

/** The fewest single options that make the good side fail. */
export async function findTrigger(subject: Subject, facts: Facts): Promise<void> {
  const { good, bad } = subject.commands;
  if (!subject.isWhole || good.driver.join() !== bad.driver.join()) return;
  const [from, to] = [levelOf(good.options), levelOf(bad.options)];
  // Below -O1 most switches do nothing.
  const floor: Option[] = levelRank(from) < levelRank(["-O1"]) && levelRank(to) >= levelRank(["-O1"]) ? [["-O1"]] : [];
  const verdictOf = (some: readonly Option[]): Promise<Verdict> =>
    subject.withOptions("flag", [...floor, ...some], "good", `good, with ${briefly([...floor, ...some])}`);
  if (floor.length > 0 && (await verdictOf([])) !== "pass") {
    if ((await verdictOf([])) === "fail") facts.evidence.push("It fails from -O1 on.");
    return;
  }
  const { triggers } = await switchesOf(subject, floor);
  const found = await fewest(await accepted(subject, triggers, "good"), verdictOf);
  if (found) facts.trigger = [...floor, ...found];
  if (facts.trigger) facts.evidence.push(`The good flags fail with ${spelled(facts.trigger)} added.`);
  else if (to && spelling(to) !== spelling(from ?? []))
    facts.evidence.push(`Only ${spelling(to)} itself brings it about, and no single options do.`);
}

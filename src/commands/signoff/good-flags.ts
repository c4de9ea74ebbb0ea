// Flags that lead from the bad side back to the good one when they come last.
import { isDeepStrictEqual } from "node:util";
import type { Builder } from "../../build/builder.js";
import type { PlannedCompile } from "../../build/plan.js";
import { present, unique } from "../../model/collections.js";
import { unlessRefused } from "../../model/errors.js";
import type { Option, Unit } from "../../model/unit.js";
import { spelled } from "../../system/shell.js";
import { onlyIn, undoing } from "../../toolchain/diagnosis/remedies.js";
import { spelling } from "../../toolchain/dialect.js";
import { levelOf } from "../../toolchain/options.js";

/** For the link, if no unit is given. Nothing if no flags can do it. */
export async function goodFlags(builder: Builder, pinned: Unit | undefined): Promise<string | undefined> {
  const { plan, compiler } = builder;
  const unit = pinned ?? present([...plan.suspects][0]);
  const [good, bad] = [await plan.compile(unit, "good"), await plan.compile(unit, "bad")];
  if (!isDeepStrictEqual([good.driver, good.env], [bad.driver, bad.env])) return undefined;
  const extra = onlyIn(bad.options, good.options);
  const added = [levelOf(good.options) ?? ["-O0"], ...onlyIn(good.options, bad.options)];
  for (const option of extra) {
    const back = undoing(option) ?? (await settingBack(builder, unit, good, option));
    if (back) added.push(back);
  }
  const flags = unique(added.map((option) => spelled([option]))).join(" ");
  const object = await unlessRefused(compiler.changed(unit, "bad", { added }));
  if (!object || extra.every(undoing) || plan.keepLto) return object && flags;
  // What was guessed, or left in place, must give the good side's code.
  return object.fingerprint === (await compiler.object(unit, "good")).fingerprint ? flags : undefined;
}

/** For an option with a value, such as `-march=native`: the good side's own value, its compiler's default, or "off". */
async function settingBack(
  { plan, compiler }: Builder,
  unit: Unit,
  good: PlannedCompile,
  option: Option,
): Promise<Option | undefined> {
  const wordOf = (each: Option): string => spelling(each).replace(/^--param /, "--param=");
  const [name] = /^(?:--param=|-[fm])[^=]+=/.exec(wordOf(option)) ?? [];
  if (name === undefined) return undefined;
  const own = good.options.findLast((each) => wordOf(each).startsWith(name));
  if (own) return own;
  const states = await good.toolchain.family.diagnosis?.settings(good.options, (words) =>
    plan.toolchains.ask(good, words),
  );
  const usual = states?.get(name);
  const back = usual === undefined ? undoing([name.slice(0, -1)]) : [usual];
  return back && (await unlessRefused(compiler.changed(unit, "bad", { added: [back] }))) && back;
}

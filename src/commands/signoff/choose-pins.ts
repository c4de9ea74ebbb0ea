// The fewest files to hold back. A file that is guilty again under its pin moves down one rung: from its cure to the
// good flags, and from those to the good side's whole command.

import { resolve } from "node:path";
import type { Builder } from "../../build/builder.js";
import { unique } from "../../model/collections.js";
import { type Culprit, membersOf, unitsOf } from "../../model/culprit.js";
import { shownPath } from "../../model/paths.js";
import { type Pin, pinName } from "../../model/pin.js";
import type { Option } from "../../model/unit.js";
import { fewestHitting } from "../../search/hitting-set.js";
import { spelled } from "../../system/shell.js";
import { goodFlags } from "./good-flags.js";

const LINK_LINE = "";

/** `builder` has no pins. Nothing if the culprits are held back as far as they can be already. */
export async function choosePins(
  builder: Builder,
  held: readonly Pin[],
  culprits: readonly Culprit[],
  curesOf: ReadonlyMap<Culprit, readonly Option[]>,
): Promise<Pin[] | undefined> {
  const { cwd } = builder.plan;
  const filesOf = (culprit: Culprit): string[] => unique(membersOf(culprit, cwd).map(({ file }) => file ?? LINK_LINE));
  const heldPin = (file: string): Pin | undefined =>
    held.find((pin) => (pin.file === undefined ? LINK_LINE : shownPath(resolve(cwd, pin.file), cwd)) === file);
  const pins = new Set(held);
  for (const file of fewestHitting(culprits.map(filesOf))) {
    const own = culprits.filter((each) => filesOf(each).includes(file));
    const unit = own.flatMap(unitsOf).find(({ source }) => shownPath(source, cwd) === file);
    const place = unit ? { file } : { kind: "link" as const };
    const old = heldPin(file);
    if (old?.goodSide) return undefined;
    if (old) pins.delete(old);
    // The cure of a group was tested on its files, and says nothing of the link.
    const cures = own.map((each) => (unit || each.members.length === 0 ? curesOf.get(each) : undefined));
    if (!old && cures.every((cure) => cure !== undefined)) {
      pins.add({ ...place, flags: unique(cures.map(spelled)).join(" "), cure: true });
      continue;
    }
    const flags = old && !old.cure ? undefined : await goodFlags(builder, unit);
    pins.add(flags ? { ...place, flags } : { ...place, flags: builder.plan.sides.good.name, goodSide: true });
  }
  return [...pins].sort((a, b) => Number(pinName(a) > pinName(b)) - Number(pinName(a) < pinName(b)));
}

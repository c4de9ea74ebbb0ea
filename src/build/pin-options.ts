// A pin in a command. A build that applies a pin already would hide the fault, so the pin can be taken out again.
import { resolve } from "node:path";
import { groupBy } from "../model/collections.js";
import { isInput, type LinkArgument } from "../model/link-step.js";
import type { Pin } from "../model/pin.js";
import type { Option, Unit } from "../model/unit.js";
import { shellWords } from "../system/shell.js";
import { groupOptions, spelling } from "../toolchain/dialect.js";
import { gnuDialect } from "../toolchain/gnu-dialect.js";
import { isLevel, levelOf } from "../toolchain/options.js";

export const pinOptions = (pin: Pin | undefined): Option[] =>
  groupOptions(shellWords(pin?.flags ?? "", "the flags of a pin"), gnuDialect);

/** Of the link, if no unit is given. */
export const isPinOf = ({ file }: Pin, unit: Unit | undefined, cwd: string): boolean =>
  (file && resolve(cwd, file)) === unit?.source;

/** Where each option of the pin stands last. Nothing unless the command has them all. */
export function placesOf(pin: Pin, command: readonly LinkArgument[]): number[] | undefined {
  if (pin.goodSide) return undefined;
  const places = pinOptions(pin).map((option) =>
    command.findLastIndex((argument) => !isInput(argument) && spelling(argument) === spelling(option)),
  );
  return places.includes(-1) ? undefined : places;
}

/** A build may have added a pin twice, so every copy goes. */
export function withoutPins<T extends LinkArgument>(command: readonly T[], pins: readonly Pin[]): readonly T[] {
  const words = new Set(pins.flatMap((pin) => (placesOf(pin, command) ? pinOptions(pin).map(spelling) : [])));
  return command.filter((argument: LinkArgument) => isInput(argument) || !words.has(spelling(argument)));
}

/** The options that each pinned unit would have without its pins. One whose only level was a pin's gets its peers'. */
export function unpinnedOptions(
  units: readonly Unit[],
  pins: readonly Pin[],
  cwd: string,
): Map<Unit, readonly Option[]> {
  const pinsOf = (unit: Unit): Pin[] => pins.filter((pin) => isPinOf(pin, unit, cwd));
  const pinned = new Set(units.filter((unit) => pinsOf(unit).length > 0));
  const others = units.filter((unit) => !pinned.has(unit) && unit.language !== "assembly");
  const usualLevel = (unit: Unit): Option[] => {
    const peers = others.filter(({ language }) => language === unit.language);
    const byLevel = groupBy(peers.length > 0 ? peers : others, ({ options }) => spelling(levelOf(options) ?? []));
    const [typical = unit] = [...byLevel.values()].sort((a, b) => b.length - a.length)[0] ?? [];
    return typical.options.filter(isLevel).slice(-1);
  };
  return new Map(
    [...pinned].map((unit) => {
      const rest = withoutPins(unit.options, pinsOf(unit));
      return [unit, levelOf(unit.options) && !levelOf(rest) ? [...usualLevel(unit), ...rest] : rest];
    }),
  );
}

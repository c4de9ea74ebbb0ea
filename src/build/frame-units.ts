import { readFileSync } from "node:fs";
import { ifElf } from "../elf/file.js";
import { isFunction } from "../elf/twins/twin.js";
import { unique } from "../model/collections.js";
import type { Frame } from "../model/position.js";
import type { Unit } from "../model/unit.js";
import { withoutSuffix } from "../toolchain/symbol-names.js";
import type { Builder } from "./builder.js";

/** The units that hold the frames, in the frames' order. */
export async function unitsOfFrames(
  builder: Builder,
  units: readonly Unit[],
  frames: readonly Frame[],
): Promise<Unit[]> {
  const holders = new Map(frames.map(({ symbol }): [string, Unit[]] => [withoutSuffix(symbol), []]));
  for (const unit of frames.length > 0 ? units : []) {
    for (const { name } of ifElf(readFileSync((await builder.compiler.object(unit, "bad")).path), (file) =>
      file.symbols().filter(isFunction),
    ) ?? [])
      holders.get(withoutSuffix(name))?.push(unit);
  }
  return unique([...holders.values()].flat());
}

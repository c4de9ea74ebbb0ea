import type { Position } from "../../model/position.js";
import { regionsIn } from "../../system/probe/notes.js";
import type { Instrument, Launch } from "./instrument.js";
import { framesAt, probeLaunch } from "./probe.js";

export interface LocatedRegion {
  /** Names it in `Mix.parallel`. */
  key: string;
  symbol: string;
  position?: Position;
}

/** The parallel regions of the mixed files that run. */
export const parallelRegions: Instrument<LocatedRegion[]> = {
  id: "regions",
  launch: (folder) => probeLaunch(folder, "regions"),
  async read({ written, files }) {
    const met = regionsIn(written);
    const frames = await framesAt(met, files);
    return met.flatMap(({ key, line }, at) => {
      const frame = frames[at]?.at(-1);
      const file = frames[at]?.find(({ position }) => position)?.position?.file ?? "";
      return frame ? { key, symbol: frame.symbol, position: line === undefined ? frame.position : { file, line } } : [];
    });
  },
};

/** Gives every other region one thread. */
export const onlyParallel = (folder: string, keys: readonly string[]): Launch =>
  probeLaunch(folder, "regions", { OPTBISECT_PARALLEL: ` ${keys.join(" ")} ` });

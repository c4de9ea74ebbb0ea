import { allEnded, groupBy } from "../../model/collections.js";
import type { Crash, Frame } from "../../model/position.js";
import { crashesIn } from "../../system/probe/notes.js";
import { languageOfSymbol, sourceNames } from "../../toolchain/symbol-names.js";
import type { Instrument } from "./instrument.js";
import { framesAt, probeLaunch } from "./probe.js";

const MOST_CRASHES = 8;

/** Every crash inside the mixed files, in whichever process of the test. */
export const backtraces: Instrument<Crash[]> = {
  id: "backtraces",
  launch: (folder) => probeLaunch(folder, "crash"),
  async read({ written, files }) {
    const crashes: Crash[] = [];
    for (const { signal, places } of crashesIn(written).slice(0, MOST_CRASHES)) {
      const frames = (await framesAt(places, files)).flat().filter(({ symbol }) => symbol !== "_start");
      if (frames.length > 0) crashes.push({ signal, frames: await named(frames) });
    }
    return crashes;
  },
};

async function named(frames: readonly Frame[]): Promise<Frame[]> {
  const symbols = groupBy(
    frames.map(({ symbol }) => symbol),
    languageOfSymbol,
  );
  const byLanguage = await allEnded([...symbols].map(([language, some]) => sourceNames(some, language)));
  const names = new Map(byLanguage.flatMap((some) => [...some]));
  return frames.map((frame) => ({ ...frame, name: names.get(frame.symbol) ?? frame.symbol }));
}

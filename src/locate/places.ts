// From the addresses that the probe writes down to the source.

import { basename } from "node:path";
import { groupBy, present } from "../model/collections.js";
import type { Mix } from "../model/mix.js";
import type { Run } from "../model/run.js";
import type { Language } from "../model/unit.js";
import { crashesIn, type Place } from "../system/probe/notes.js";
import { runTool } from "../system/run-tool.js";
import type { Position } from "../toolchain/diagnosis/check-reports.js";
import { sourceNames } from "../toolchain/symbol-names.js";
import type { Trials } from "../trial/trials.js";

const MOST_CRASHES = 8;

export interface Frame {
  symbol: string;
  /** For people to read. */
  name: string;
  /** Present where the program has debug information. */
  position?: Position;
}

/** For each place, its function and, innermost first, those inlined into it. None for a place outside the mixed files. */
export async function framesAt(trials: Trials, mix: Mix, places: readonly Place[]): Promise<Frame[][]> {
  if (places.length === 0) return [];
  const { replacing, program } = await trials.bench.layOut(mix);
  const built = new Map(
    [...replacing, ...(program ? [[program.path, program.built] as const] : [])].map(([location, path]) => [
      basename(location),
      path,
    ]),
  );
  const frames = new Map<Place, Frame[]>();
  for (const [module, some] of groupBy(places, (place) => place.module)) {
    const path = built.get(module);
    if (path === undefined) continue;
    const { stdout } = await runTool(["addr2line", "-a", "-f", "-i", "-e", path], {
      cwd: "/",
      input: some.map(({ offset }) => `${offset.toString(16)}\n`).join(""),
    });
    for (const [at, answer] of stdout
      .split(/^0x\w+\n/m)
      .slice(1)
      .entries()) {
      const found = [...answer.matchAll(/^(.+)\n(.*):(\d+|\?).*$/gm)].filter(([, symbol]) => symbol !== "??");
      frames.set(
        present(some[at]),
        found.map(([, symbol = "", file = "", line]) => ({
          symbol,
          name: symbol,
          position: Number(line) > 0 ? { file, line: Number(line) } : undefined,
        })),
      );
    }
  }
  return places.map((place) => frames.get(place) ?? []);
}

/** The frames of every crash in a watched run that lie in the mixed files, innermost first. */
export async function crashFrames(trials: Trials, mix: Mix, run: Run): Promise<Frame[][]> {
  const crashes: Frame[][] = [];
  for (const places of crashesIn(run.notes).slice(0, MOST_CRASHES)) {
    crashes.push((await framesAt(trials, mix, places)).flat().filter(({ symbol }) => symbol !== "_start"));
  }
  const languageOfSymbol = (symbol: string): Language =>
    symbol.startsWith("_D") ? "d" : /^_Q|^__\w+_MOD_|^[a-z]\w*[^_]_$/.test(symbol) ? "fortran" : "c++";
  for (const [language, frames] of groupBy(crashes.flat(), ({ symbol }) => languageOfSymbol(symbol))) {
    const names = await sourceNames(
      frames.map(({ symbol }) => symbol),
      language,
    );
    for (const frame of frames) frame.name = names.get(frame.symbol) ?? frame.symbol;
  }
  return crashes.filter(({ length }) => length > 0);
}

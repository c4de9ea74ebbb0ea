// The parallel regions of a mix, and the search for the guilty one. The probe gives each of the others one thread.

import type { Builder } from "../build/builder.js";
import { type Culprit, type Member, unitsOf, withDebugInformation, within, withLoop } from "../model/culprit.js";
import { digest } from "../model/digest.js";
import { OutOfRuns } from "../model/errors.js";
import type { Mix, Space } from "../model/mix.js";
import { shownPath } from "../model/paths.js";
import type { Run } from "../model/run.js";
import type { Side, Unit } from "../model/unit.js";
import { experiment, type Lab, passesFor, searchOptionsWithin } from "../session/lab.js";
import { type ParallelRegion, regionAt } from "../source/parallel-loops.js";
import { regionsIn } from "../system/probe/notes.js";
import { runTool } from "../system/run-tool.js";
import type { Position } from "../toolchain/diagnosis/check-reports.js";
import { bringsThreads } from "../toolchain/options.js";
import { fortranForm, isCodeOf, isSameFile, isWithin, sourceText } from "./extent.js";
import { framesAt } from "./places.js";
import { SpaceSearch } from "./search-space.js";

/** The bodies that compilers cut out of a function for its threads. */
const OUTLINED = /\._omp_fn\.|\._loopfn\.|omp_outlined|\.\.omp_par/;

export interface LocatedRegion {
  key: string;
  symbol: string;
  position?: Position;
}

export interface GuiltyRegion extends ParallelRegion {
  unit: Unit;
}

export async function isThreaded({ plan }: Builder, units: readonly Unit[]): Promise<boolean> {
  const threads = async (unit: Unit, side: Side): Promise<boolean> =>
    (await plan.compile(unit, side)).options.some(bringsThreads);
  for (const unit of units) if ((await threads(unit, "bad")) && !(await threads(unit, "good"))) return true;
  return false;
}

/** Only these regions get their threads. */
export const withParallel = (mix: Mix, regions: readonly LocatedRegion[]): Mix => ({
  ...mix,
  watch: { kind: "regions", parallel: regions.map(({ key }) => key) },
});

/** Runs the mix with every region on one thread. Gives that run, and the regions of the mixed files that it met. */
export async function serialRun(lab: Lab, mix: Mix, passes: number): Promise<{ run: Run; regions: LocatedRegion[] }> {
  const run = await experiment(
    lab,
    withParallel(mix, []),
    { step: "loop", mix: "every parallel region serial" },
    passes,
  );
  const met = regionsIn(run.notes);
  const frames = await framesAt(lab.trials, mix, met);
  const regions = met.flatMap(({ key, line }, at) => {
    const frame = frames[at]?.at(-1);
    const file = frames[at]?.find(({ position }) => position)?.position?.file;
    return frame
      ? { key, symbol: frame.symbol, position: line === undefined ? frame.position : { file: file ?? "", line } }
      : [];
  });
  return { run, regions };
}

export function holdsRegion(member: Member, { symbol, position }: LocatedRegion, cwd: string): boolean {
  const named = member.symbols !== undefined && !symbol.startsWith(".") && isCodeOf(symbol, member);
  return named || (position !== undefined && isWithin(position, member, cwd));
}

function inSource(unit: Unit, symbol: string, line: number): GuiltyRegion {
  return { unit, ...regionAt(sourceText(unit), line, symbol.includes("._loopfn."), fortranForm(unit)) };
}

/** Each guilty region with the culprit that it makes. If none can be singled out, the culprit stands as it is. */
export async function findRegions(lab: Lab, culprit: Culprit): Promise<{ culprit: Culprit; region?: GuiltyRegion }[]> {
  const { cwd } = lab.builder.plan;
  const base = withDebugInformation(culprit.mix, unitsOf(culprit));
  const { run, regions } = await serialRun(lab, base, passesFor(lab, culprit));
  if (run.verdict !== "pass" || regions.length === 0) return [{ culprit }];

  const space: Space<LocatedRegion> = { items: regions, mix: (parallel) => withParallel(base, parallel) };
  const nameOf = ({ position, symbol }: LocatedRegion): string =>
    position ? `the region at line ${position.line}` : symbol;
  const searcher = new SpaceSearch({ name: "loop", space, nameOf }, lab.trials, lab.emit);
  const result = await searcher.run(searchOptionsWithin(lab, culprit));
  if (result.outcome === "unfinished") throw new OutOfRuns(result.reason);
  if (result.outcome !== "found") return [{ culprit }];

  return result.groups.map(({ members, counts }) => {
    const narrowed = within(culprit, {
      members: culprit.members,
      mix: space.mix(members),
      run: searcher.failureOf(members),
      counts,
    });
    const [only] = members;
    const member = only && (culprit.members.find((each) => holdsRegion(each, only, cwd)) ?? culprit.members[0]);
    const isInSource =
      member && only.position && (only.position.file === "" || isSameFile(only.position.file, member.unit.source));
    if (members.length > 1 || !only?.position || !member || !isInSource) return { culprit: narrowed };
    const region = inSource(member.unit, only.symbol, only.position.line);
    return {
      culprit: region.loops.length === 1 ? withLoop(narrowed, member, region.loops[0]?.line) : narrowed,
      region,
    };
  });
}

/** The loops of the units that the bad side runs in parallel, as its debug information places them. */
export async function parallelLoops(
  { builder }: Lab,
  units: readonly Unit[],
  guilty: GuiltyRegion | undefined,
): Promise<{ file: string; line: number }[]> {
  const regions = guilty ? [guilty] : [];
  for (const unit of units) {
    const { path } = await builder.compiler.changed(unit, "bad", { added: [["-g"]] });
    const { stdout } = await runTool(["nm", "--line-numbers", "--defined-only", path], { cwd: "/" });
    for (const [, symbol = "", file = "", line] of stdout.matchAll(/^\w+ [tT] (\S+)\t(.+):([1-9]\d*)/gm)) {
      if (OUTLINED.test(symbol) && isSameFile(file, unit.source)) regions.push(inSource(unit, symbol, Number(line)));
    }
  }
  const loops = regions.flatMap(({ unit, loops }) =>
    loops.map(({ line }) => ({ file: shownPath(unit.source, builder.plan.cwd), line })),
  );
  return [...new Map(loops.map((loop) => [digest(loop), loop])).values()].sort(
    (a, b) => a.file.localeCompare(b.file) || a.line - b.line,
  );
}

// Finds what differs between the sides. All else is dropped before any run.
import pLimit from "p-limit";
import type { Builder } from "./builder.js";
import type { LinkGraph } from "./link/graph.js";
import { allEnded } from "../model/collections.js";
import { digest } from "../model/digest.js";
import { type LinkStep, optionsOf } from "../model/link-step.js";
import { GOOD_MIX } from "../model/mix.js";
import type { Side, Unit } from "../model/unit.js";
import { spelling } from "../toolchain/dialect.js";

/** Enough to keep every core busy. A compile that waits its turn holds its whole command in memory. */
const UNITS_AT_ONCE = 512;

export interface Differences {
  units: Unit[];
  /** Fortran module files that are not the same on both sides. */
  modules: string[];
  /** The bad link lines make other files of the same objects. */
  link: boolean;
}

export async function compareUnits(
  { compiler }: Builder,
  units: readonly Unit[],
  onDone: (done: number) => void = () => {},
): Promise<Omit<Differences, "link">> {
  let done = 0;
  const counted = async <T>(task: Promise<T>): Promise<T> => {
    const result = await task;
    onDone(++done);
    return result;
  };
  const limit = pLimit(UNITS_AT_ONCE);
  const pairs = await allEnded(
    units.map((unit) =>
      limit(async () => {
        const [good, bad] = [counted(compiler.object(unit, "good")), counted(compiler.object(unit, "bad"))];
        await allEnded([good, bad]);
        return { unit, good: await good, bad: await bad };
      }),
    ),
  );
  return {
    units: pairs.filter(({ good, bad }) => good.fingerprint !== bad.fingerprint).map(({ unit }) => unit),
    modules: pairs.flatMap(({ good, bad }) =>
      [...good.modules].filter(([name, { hash }]) => bad.modules.get(name)?.hash !== hash).map(([name]) => name),
    ),
  };
}

/** Whether the same objects make other files under the bad link lines. */
export async function linkDiffers(builder: Builder, graph: LinkGraph): Promise<boolean> {
  const { plan } = builder;
  const essence = async (step: LinkStep, side: Side): Promise<string> => {
    const link = await plan.link(step, side);
    // A known driver that only links has no use for these levels, so a second link of everything is spared.
    const plainLink = !plan.keepLto && !link.toolchain.unpredictable && link.template === undefined;
    return digest(
      link.driver,
      link.env,
      optionsOf(link).filter((option) => !(plainLink && /^-O[0-3sgz]?$/.test(spelling(option)))),
    );
  };
  const changed: LinkStep[] = [];
  for (const step of graph.steps)
    if ((await essence(step, "good")) !== (await essence(step, "bad"))) changed.push(step);

  for (const step of changed) {
    const part = graph.needs([step]);
    const [good, bad] = [await builder.build(GOOD_MIX, part), await builder.build({ ...GOOD_MIX, link: "bad" }, part)];
    if (good.outputs.get(step)?.hash !== bad.outputs.get(step)?.hash) return true;
  }
  return false;
}

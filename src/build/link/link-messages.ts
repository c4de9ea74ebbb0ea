// Asks the optimiser that runs in a link what it does.

import { unlessRefused } from "../../model/errors.js";
import { makesCode } from "../../model/link-step.js";
import type { Mix } from "../../model/mix.js";
import type { Option, Unit } from "../../model/unit.js";
import type { Dialect } from "../../toolchain/dialect.js";
import { gnuDialect } from "../../toolchain/gnu-dialect.js";
import type { Inlining } from "../../toolchain/link-time.js";
import { Builder } from "../builder.js";
import { LinkGraph } from "./graph.js";

/** That of the driver which takes a mix's `linkOptions`. */
export async function linkDialect({ plan }: Builder, graph: LinkGraph): Promise<Dialect> {
  const step = graph.steps.find(makesCode);
  return step ? (await plan.link(step, "bad")).toolchain.family.dialect : gnuDialect;
}

/** What each link of the mix prints with these options. Nothing if it fails. */
export async function linkMessages(
  builder: Builder,
  graph: LinkGraph,
  mix: Mix,
  linkOptions: readonly Option[],
): Promise<string[]> {
  const built = await unlessRefused(builder.build({ ...mix, linkOptions }, graph));
  return [...(built?.outputs ?? [])].flatMap(([step, { printed = "" }]) => (makesCode(step) ? printed : []));
}

/** It costs one link. `unit` is one that the mix compiles for link-time optimisation. */
export async function inliningsOf(builder: Builder, graph: LinkGraph, mix: Mix, unit: Unit): Promise<Inlining[]> {
  const { linkTime } = (await builder.plan.compile(unit, "bad")).toolchain.family;
  const options = linkTime?.listInlinings(await linkDialect(builder, graph));
  return linkTime && options ? linkTime.inliningsIn((await linkMessages(builder, graph, mix, options)).join("\n")) : [];
}

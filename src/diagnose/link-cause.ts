import type { LinkGraph } from "../build/link/graph.js";
import type { Culprit } from "../model/culprit.js";
import { optionsOf } from "../model/link-step.js";
import type { Side } from "../model/unit.js";
import { experiment, type Lab, passesFor } from "../session/lab.js";
import { spelling } from "../toolchain/dialect.js";
import { optionsFrom } from "../toolchain/options.js";
import type { Facts } from "./cause.js";

const LINK_CURES = optionsFrom("-fno-fast-math -fno-unsafe-math-optimizations -mno-daz-ftz");

/** For a culprit that is only the link line. */
export async function explainLink(lab: Lab, culprit: Culprit, graph: LinkGraph, facts: Facts): Promise<void> {
  const { plan } = lab.builder;
  const step = graph.steps.find(({ kind }) => kind === "program" || kind === "library");
  if (!step) return;
  const addsStartUp = async (side: Side): Promise<boolean> => {
    const link = await plan.link(step, side);
    const flags = optionsOf(link)
      .filter(([name = ""]) => /^-[Ofm]/.test(name))
      .flat();
    return (await plan.toolchains.ask(link, [...flags, "-###", "/dev/null"])).includes("crtfastmath");
  };
  if (!(await addsStartUp("bad")) || (await addsStartUp("good"))) return;
  facts.fault = "flags";
  facts.evidence.push("The bad flags link crtfastmath.o, which makes the whole program flush tiny numbers to zero.");
  for (const option of LINK_CURES) {
    const run = await experiment(
      lab,
      { ...culprit.mix, linkOptions: [option] },
      { step: "cure", mix: `linked with ${spelling(option)}` },
      passesFor(lab, culprit),
    );
    if (run.verdict !== "pass") continue;
    facts.cure = [option];
    facts.workaround = { kind: "flags", where: "at the end of the link line", text: spelling(option) };
    return;
  }
}

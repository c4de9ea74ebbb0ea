import type { Builder } from "../build/builder.js";
import type { LinkGraph } from "../build/link-graph.js";
import { compareUnits, type Differences, linkDiffers } from "../levels/differences.js";
import { type FileItem, fileSpace } from "../levels/file.js";
import { present } from "../model/collections.js";
import { BuildError } from "../model/errors.js";
import { GOOD_MIX, type Mix, type Space } from "../model/mix.js";
import type { Side, Unit } from "../model/unit.js";
import { count } from "../model/wording.js";
import { chooseTest } from "../trial/choose-test.js";
import { Copies } from "../trial/copies.js";
import type { Layout } from "../trial/placement.js";
import { Trials } from "../trial/trials.js";
import { openView } from "../trial/view.js";
import { bareProgram } from "./bare-program.js";
import type { Workshop } from "./workshop.js";
import type { Workspace } from "./workspace.js";

/** Both sides built, and all set to test mixes of them. */
export interface Prepared {
  builder: Builder;
  graph: LinkGraph;
  differences: Differences;
  space: Space<FileItem>;
  trials: Trials;
}

/** `plain` is `builder` without link-time optimisation. */
export async function prepare(
  workspace: Workspace,
  workshop: Workshop,
  builder: Builder,
  plain: Builder,
): Promise<Prepared> {
  const { options, project, cwd, work, emit } = workspace;
  const { plan } = builder;
  const compile = (units: readonly Unit[]): Promise<Differences> => {
    const started = performance.now();
    const total = 2 * units.length;
    return compareUnits(builder, units, (done) =>
      emit({
        type: "working",
        text: "compiling",
        done,
        total,
        secondsLeft: (((performance.now() - started) / 1000) * (total - done)) / done,
      }),
    );
  };
  await compile(plan.units);
  emit({ type: "working", text: "linking" });
  const graph = await onSide("good", () => bareProgram(workspace, builder, plain));
  const differences = await compareUnits(builder, graph.units, () => {});
  await onSide("good", () => builder.build(GOOD_MIX, graph));
  const space = fileSpace(differences.units, await onSide("bad", () => linkDiffers(builder, graph)));
  await onSide("bad", () => builder.build(space.mix(space.items), graph));

  const differing = differences.units.length;
  const link = space.items.length > differing ? `; ${differing > 0 ? "so does the link" : "the link does"}` : "";
  emit({
    type: "done",
    text: `${count(graph.units.length, "unit")}, ${differing} ${differing === 1 ? "differs" : "differ"} between ${plan.sides.good.name} and ${plan.sides.bad.name}${link}`,
  });

  const attempt = await openView([cwd, project.root], cwd, work.scratch.path);
  if (attempt.view) workspace.atEnd(() => attempt.scratch.remove());
  const layOut = async (mix: Mix): Promise<Layout> => {
    await builder.linker.forgetOld();
    const { outputs } = await builder.build(mix, graph);
    const program = present(graph.programs[0]);
    return { replacing: new Map(), program: { path: program.output, built: present(outputs.get(program)).path } };
  };
  const placement = attempt.view ?? new Copies(work.scratch);
  return {
    builder,
    graph,
    differences,
    space,
    trials: new Trials({ test: chooseTest(options), placement, runner: workshop.runner, layOut }, options),
  };
}

async function onSide<T>(side: Side, link: () => Promise<T>): Promise<T> {
  try {
    return await link();
  } catch (error) {
    throw error instanceof BuildError
      ? new BuildError(`on the ${side} side, ${error.message}`, error.hint, error.detail)
      : error;
  }
}

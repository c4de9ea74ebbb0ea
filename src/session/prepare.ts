import type { Builder } from "../build/builder.js";
import { LinkGraph } from "../build/link/graph.js";
import { compareUnits, type Differences, linkDiffers } from "../build/differences.js";
import { type FileItem, fileSpace } from "../locate/file-space.js";
import type { Lab } from "./lab.js";
import { BuildError, MixMissed } from "../model/errors.js";
import { GOOD_MIX, type Space } from "../model/mix.js";
import type { Side, Unit } from "../model/unit.js";
import { count } from "../model/wording.js";
import type { Test } from "../trial/judges/test.js";
import { Trials } from "../trial/trials.js";
import type { Mode } from "./mode.js";
import { bareProgram } from "./bare-program.js";
import { Layouts } from "../trial/layouts.js";
import { mixKeys } from "../trial/mix-key.js";
import { type Scope, scopeOf } from "../build/link/scope.js";
import type { Workshop } from "./workshop.js";
import type { Workspace } from "./workspace.js";

/** Both sides built, and all set to test mixes of them. */
export interface Prepared {
  builder: Builder;
  scope: Scope;
  differences: Differences;
  space: Space<FileItem>;
  layouts: Layouts;
  trials: Trials;
}

/** Nothing when the link has to be inferred, or is the user's own command. */
export function scopeInBuild(
  { project, options, cwd }: Workspace,
  units: readonly Unit[],
  test: Test,
  mode: Mode,
): Scope | undefined {
  if (project.links.length === 0 || options.link !== undefined) return undefined;
  return scopeOf(new LinkGraph(units, project.links), test, options.target, cwd, mode.everyProgram);
}

export async function prepare(workspace: Workspace, workshop: Workshop, mode: Mode): Promise<Prepared> {
  const { options, work, emit } = workspace;
  const { sandbox } = workshop.stage;
  const builder = workshop.builder(mode);
  const test = workshop.stage.newTest(mode.tests);
  const known = scopeInBuild(workspace, builder.plan.units, test, mode);
  await compile(workspace, builder, known?.graph.units ?? builder.plan.units);

  emit({ type: "working", text: "linking" });
  const plain = workshop.builder({ ...mode, keepLto: false });
  const scope = known ?? (await onSide("good", () => bareProgram(workspace, builder, plain, test, mode.everyProgram)));
  const { graph } = scope;
  const differences = await compareUnits(builder, graph.units, () => {});
  await onSide("good", () => builder.build(GOOD_MIX, graph));
  const linksDiffer = await onSide("bad", () => linkDiffers(builder, graph));
  const space = fileSpace(differences.units, linksDiffer);
  await onSide("bad", () => builder.build(space.mix(space.items), graph));

  const { sides } = builder.plan;
  const differing = differences.units.length;
  const link = linksDiffer ? `; ${differing > 0 ? "so does the link" : "the link does"}` : "";
  const units = `${count(graph.units.length, "unit")}${mode.tests ? ` in ${mode.tests.length === 1 ? "that test" : "those tests"}` : ""}`;
  emit({
    type: "done",
    text: `${units}, ${count(differing, "differs", "differ")} between ${sides.good.name} and ${sides.bad.name}${mode.pins?.length ? " with the pins" : ""}${link}`,
  });

  const layouts = new Layouts({
    builder,
    scope,
    test,
    sandbox,
    differing: differences.units,
    linkDiffers: linksDiffer,
    postdated: mode.postdated ?? false,
    folder: work.scratch.folder(),
  });
  const trials = new Trials(
    {
      test,
      sandbox,
      runner: workshop.runner,
      history: workshop.history,
      keyOf: mixKeys(builder, graph, test, mode),
      tidy: () => builder.forgetOld(),
      layOut: (mix) => layouts.of(mix),
      verify: (run) => layouts.verify(run),
    },
    options,
  );
  return { builder, scope, differences, space, layouts, trials };
}

async function compile({ emit }: Workspace, builder: Builder, units: readonly Unit[]): Promise<void> {
  const started = performance.now();
  const total = 2 * units.length;
  await compareUnits(builder, units, (done) => {
    const secondsLeft = (((performance.now() - started) / 1000) * (total - done)) / done;
    emit({ type: "working", text: "compiling", done, total, secondsLeft });
  });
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

/** After a passing bad build: throws unless the test notices when the mixed files are broken on purpose. */
export async function requireMixToRun({ layouts, trials }: Prepared): Promise<void> {
  const stubs = await layouts.withStubs();
  if (!stubs || (await trials.notices(stubs, "stubs in place of all that differs"))) return;
  throw new MixMissed(
    "never ran",
    `the test never ran the mixed code: it still passes when ${trials.bench.test.takesProgram ? "the libraries are" : "every mixed file is"} broken on purpose`,
    "It may run an installed program or a copy. Name the program in the build folder, or write {} for it in --test.",
  );
}

export function labOf({ options, work, emit }: Workspace, { builder, trials }: Prepared, notes: string[]): Lab {
  return {
    builder,
    trials,
    scratch: work.scratch,
    options,
    emit,
    note: (text) => void (notes.includes(text) || notes.push(text)),
  };
}

import { withRecipes } from "../../src/model/culprit.js";
import { ObjectMixer } from "../../src/locate/functions/object-mixer.js";
import { GOOD_MIX } from "../../src/model/mix.js";
import { prepare } from "../../src/session/prepare.js";
import { openStage } from "../../src/session/stage.js";
import { Workshop } from "../../src/session/workshop.js";
import { withWorkspace } from "../../src/session/workspace.js";
import { scratch } from "./project.js";

/** Builds both sides of the project in `root`, for a test that makes its own mixes. */
export async function withMixes(root: string, options, test) {
  const before = process.cwd();
  process.chdir(root);
  try {
    await withWorkspace({ ...options, workDir: scratch() }, {}, async (workspace) => {
      const { builder, scope } = await prepare(workspace, new Workshop(workspace, await openStage(workspace)), {});
      const [unit] = builder.plan.units;
      await test({
        mixer: (isolation) => ObjectMixer.open(builder, unit, isolation, workspace.work.scratch),
        program: async (recipe) =>
          (await builder.build(withRecipes(GOOD_MIX, [[unit, recipe]]), scope.graph)).outputs.get(scope.program).path,
      });
    });
  } finally {
    process.chdir(before);
  }
}

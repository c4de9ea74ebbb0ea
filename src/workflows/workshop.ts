import pLimit from "p-limit";
import { Builder } from "../build/builder.js";
import { CompileRunner } from "../build/compile-runner.js";
import { Compiler } from "../build/compiler.js";
import { Linker } from "../build/linker.js";
import { Plan } from "../build/plan.js";
import { remember } from "../model/collections.js";
import type { Stats } from "../model/report.js";
import { Runner } from "../trial/runner.js";
import type { Approach } from "./approach.js";
import type { Stage } from "./stage.js";
import type { Workspace } from "./workspace.js";

/** The machinery that all rounds of one search share, and that counts its work. */
export class Workshop {
  readonly runner: Runner;
  private readonly compileRunner: CompileRunner;
  private readonly linker: Linker;
  private readonly builders = new Map<string, Builder>();

  constructor(
    private readonly workspace: Workspace,
    readonly stage: Stage,
  ) {
    const { work, jobs, options, cwd, signal } = workspace;
    const limit = pLimit(jobs);
    this.compileRunner = new CompileRunner(work, limit);
    this.linker = new Linker(work.scratch, limit, signal);
    this.runner = new Runner(
      work.newLogFolder(),
      cwd,
      options.failMatch === undefined ? undefined : new RegExp(options.failMatch, "m"),
      signal,
    );
  }

  builder({ whole = false, keepLto = false }: Approach): Builder {
    const { options, toolchains, cwd, signal, project, work } = this.workspace;
    return remember(this.builders, `${whole} ${keepLto}`, () => {
      const plan = new Plan((whole && project.wholeUnits) || project.units, options, toolchains, cwd, keepLto);
      return new Builder(plan, new Compiler(plan, this.compileRunner, signal), this.linker, work.scratch);
    });
  }

  get counts(): Pick<Stats, "testRuns" | "compiles" | "links"> {
    return { testRuns: this.runner.runs, compiles: this.compileRunner.compiles, links: this.linker.links };
  }
}

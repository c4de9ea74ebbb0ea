import pLimit from "p-limit";
import { Builder } from "../build/builder.js";
import { CompileRunner } from "../build/compile-runner.js";
import { Compiler } from "../build/compiler.js";
import { Linker } from "../build/linker.js";
import { Plan } from "../build/plan.js";
import type { Stats } from "../model/report.js";
import type { Unit } from "../model/unit.js";
import { Runner } from "../trial/runner.js";
import type { Workspace } from "./workspace.js";

/** The machinery that all rounds of one search share, and that counts its work. */
export class Workshop {
  readonly runner: Runner;
  private readonly compileRunner: CompileRunner;
  private readonly linker: Linker;

  constructor(private readonly workspace: Workspace) {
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

  builder(units: readonly Unit[], keepLto: boolean): Builder {
    const { options, toolchains, cwd, signal } = this.workspace;
    const plan = new Plan(units, options, toolchains, cwd, keepLto);
    return new Builder(plan, new Compiler(plan, this.compileRunner, signal), this.linker);
  }

  get counts(): Pick<Stats, "testRuns" | "compiles" | "links"> {
    return { testRuns: this.runner.runs, compiles: this.compileRunner.compiles, links: this.linker.links };
  }
}

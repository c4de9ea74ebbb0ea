import pLimit from "p-limit";
import { Builder } from "../build/builder.js";
import { CompileRunner } from "../build/compile-runner.js";
import { Compiler } from "../build/compiler.js";
import { Linker } from "../build/link/linker.js";
import { Plan } from "../build/plan.js";
import type { Options } from "../config/schema.js";
import { remember } from "../model/collections.js";
import { digest } from "../model/digest.js";
import { InputError } from "../model/errors.js";
import type { Stats } from "../model/report.js";
import type { Journal } from "../store/journal.js";
import { findProgram } from "../system/find-program.js";
import { shellWords } from "../system/shell.js";
import { History } from "../trial/history.js";
import { Runner } from "../trial/runner.js";
import { Watching } from "../trial/watching.js";
import type { Mode } from "./mode.js";
import type { Stage } from "./stage.js";
import type { Workspace } from "./workspace.js";

/** The machinery that all rounds of one search share, and that counts its work. */
export class Workshop {
  readonly runner: Runner;
  readonly history: History;
  readonly compileRunner: CompileRunner;
  private readonly linker: Linker;
  private readonly builders = new Map<string, Builder>();

  constructor(
    private readonly workspace: Workspace,
    readonly stage: Stage,
    journal?: Journal,
  ) {
    const { work, jobs, options, cwd, signal } = workspace;
    const limit = pLimit(jobs);
    this.compileRunner = new CompileRunner(work, workspace.toolchains, limit);
    this.linker = new Linker(work.scratch, limit, signal);
    this.history = new History(options.maxRuns, journal);
    this.runner = new Runner({
      logs: work.newLogFolder(),
      cwd,
      failMatch: options.failMatch === undefined ? undefined : new RegExp(options.failMatch, "m"),
      launcher: launcherOf(options, cwd),
      watching: new Watching(work),
      signal,
    });
    workspace.atEnd(
      () => void ((this.compileRunner.compiles > 0 || options.cacheSize) && work.trim(options.cacheSize)),
    );
  }

  builder({ whole = false, keepLto = false, pins = [] }: Mode): Builder {
    const { options, toolchains, cwd, signal, project, work } = this.workspace;
    return remember(this.builders, digest(whole, keepLto, pins), () => {
      const plan = new Plan((whole && project.wholeUnits) || project.units, options, toolchains, cwd, keepLto, pins);
      return new Builder(plan, new Compiler(plan, this.compileRunner, signal), this.linker, work.scratch);
    });
  }

  get counts(): Pick<Stats, "testRuns" | "compiles" | "links"> {
    return { testRuns: this.runner.runs, compiles: this.compileRunner.compiles, links: this.linker.links };
  }
}

function launcherOf({ launcher }: Options, cwd: string): string[] | undefined {
  if (launcher === undefined) return undefined;
  const words = shellWords(launcher, "--launcher");
  if (findProgram(words[0] ?? "", cwd)) return words;
  throw new InputError(`the launcher ${words[0] ?? '""'} was not found`, "Give its path, or put it on the PATH.");
}

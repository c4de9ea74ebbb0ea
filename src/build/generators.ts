// Runs a mix's own generators, so that what they write goes into that mix.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { spelled } from "../system/shell.js";
import { basename, join, resolve } from "node:path";
import { groupBy, remember } from "../model/collections.js";
import { digest } from "../model/digest.js";
import { GeneratorFailure } from "../model/errors.js";
import type { StandIns } from "../model/mix.js";
import type { Unit } from "../model/unit.js";
import type { Project } from "../project/project.js";
import { hashFile, isFile } from "../store/file-hashes.js";
import { Scratch } from "../store/scratch.js";
import { shadowOf } from "../system/confine/confine.js";
import { type BuildToolResult, ToolRunner } from "../toolchain/tool-runner.js";
import { type GeneratorRun, generatorRuns } from "./generator-runs.js";
import { LinkGraph } from "./link/graph.js";
import { pathOf } from "./link/scope.js";

/** A run that has been seen to work again with the user's own program. */
export interface Generator {
  run: GeneratorRun;
  /** The program, and what it is linked from. */
  graph: LinkGraph;
  /** Real paths. */
  writes: string[];
  reads: ReadonlySet<string>;
  seconds: number;
}

interface Attempt {
  result: BuildToolResult;
  /** By the real path that each was meant for. */
  written: Map<string, string>;
}

const MOST_SECONDS = 600;

export class Generators {
  private readonly runs: readonly GeneratorRun[];
  private usable?: Promise<Generator[]>;
  private readonly results = new Map<string, Promise<StandIns>>();

  /** Without a project there are none. */
  constructor(
    private readonly project: Project | undefined,
    private readonly units: readonly Unit[],
    private readonly tools: ToolRunner,
    private readonly scratch: Scratch,
    private readonly signal: AbortSignal,
  ) {
    this.runs = project ? generatorRuns(project) : [];
  }

  all(): Promise<Generator[]> {
    return (this.usable ??= this.tryEach());
  }

  /** By program, the generated files that stay as the build has left them. */
  async unmixed(): Promise<Map<string, string[]>> {
    const mixed = new Set((await this.all()).map(({ run }) => run));
    const lines = new Set([...mixed].map(({ output }) => output));
    // What another kind of step makes of a generated file is not made again.
    const isPassedOn = ({ output }: GeneratorRun): boolean =>
      (this.project?.otherSteps ?? []).some(
        (step) => !lines.has(step.output) && step.words.some((word) => resolve(step.directory, word) === output),
      );
    const left = groupBy(
      this.runs.filter((run) => !mixed.has(run) || isPassedOn(run)),
      ({ program }) => pathOf(program),
    );
    return new Map([...left].map(([program, runs]) => [program, runs.map(({ output }) => output)]));
  }

  /** What it writes with these files in place, where that is not what lies in the tree. */
  outputsOf(generator: Generator, standIns: StandIns): Promise<StandIns> {
    const { run, writes, seconds } = generator;
    return remember(
      this.results,
      digest(
        run.output,
        standIns.map(([, { hash }]) => hash),
      ),
      async () => {
        const { result, written } = await this.attempt(run, standIns, 10 + 20 * seconds);
        const missing = writes.find((path) => !written.has(path));
        if (!result.ok || missing) {
          const how = result.timedOut ? "hangs" : result.ok ? `does not write ${basename(missing ?? "")}` : "fails";
          const line = run.line?.text ?? spelled([run.words]);
          throw new GeneratorFailure(
            `the generator ${basename(run.program.output)} ${how}`,
            "Check that your build works with these flags.",
            `$ ${line}\n${result.stderr}`,
          );
        }
        return [...written].flatMap(([original, path]) => {
          const hash = hashFile(path);
          return hash === hashFile(original) ? [] : [[original, { path, hash }] as const];
        });
      },
    );
  }

  private async tryEach(): Promise<Generator[]> {
    if (!this.project || this.runs.length === 0 || !(await this.tools.confines())) return [];
    const whole = new LinkGraph(this.units, this.project.links);
    const usable: Generator[] = [];
    for (const run of this.runs) {
      const started = performance.now();
      const { result, written } = await this.attempt(run, [], MOST_SECONDS);
      const made = written.get(realpathSync(run.output));
      // Without its whole line, only the same result shows that nothing of the command is lost.
      if (!result.ok || !result.accesses || !made || (!run.line && hashFile(made) !== hashFile(run.output))) continue;
      const reads = result.accesses
        .filter(({ use, path }) => use === "read" && isFile(path))
        .map(({ path }) => realpathSync(path));
      const seconds = (performance.now() - started) / 1000;
      usable.push({
        run,
        graph: whole.needs([run.program]),
        writes: [...written.keys()],
        reads: new Set(reads),
        seconds,
      });
    }
    return usable;
  }

  private async attempt(
    { line, words, directory, output }: GeneratorRun,
    standIns: StandIns,
    seconds: number,
  ): Promise<Attempt> {
    const folder = this.scratch.folder();
    const printed = join(folder, "stdout");
    // A recording does not say where a command's output was sent.
    const command = line ? ["sh", "-c", line.text] : ["sh", "-c", '"$@" >"$0"', printed, ...words];
    const options = {
      cwd: line?.directory ?? directory,
      signal: this.signal,
      seconds,
      folder,
      standIns,
      unpredictable: true,
    };
    const result = await this.tools.run(command, options);
    const shadow = shadowOf(folder);
    const names = existsSync(shadow) ? readdirSync(shadow, { recursive: true, encoding: "utf8" }) : [];
    const originals = names
      .map((name) => `/${name}`)
      .filter(
        (path) => isFile(path) && isFile(shadowOf(folder, path)) && !standIns.some(([original]) => original === path),
      );
    const written = new Map(originals.map((path) => [path, shadowOf(folder, path)]));
    if (!line && written.size === 0) written.set(realpathSync(output), printed);
    return { result, written };
  }
}

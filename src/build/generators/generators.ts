// Runs a mix's own generators, so that what they write goes into that mix.

import { basename } from "node:path";
import { remember } from "../../model/collections.js";
import { digest } from "../../model/digest.js";
import { GeneratorFailure } from "../../model/errors.js";
import type { LinkStep } from "../../model/link-step.js";
import type { StandIns } from "../../model/mix.js";
import type { Env, Unit } from "../../model/unit.js";
import { hashFile } from "../../store/file-hashes.js";
import { spelled } from "../../system/shell.js";
import { LinkGraph } from "../link/graph.js";
import { type Generator, type GeneratorReplay, timeLimit } from "./replay.js";
import type { GeneratorRun } from "./runs.js";

/** The files that a program of the build wrote, and that stay as they are. */
export type Unmixed = Pick<GeneratorRun, "program" | "outputs">;

export function onlyFiles(all: readonly Unmixed[], isWanted: (path: string) => boolean): Unmixed[] {
  return all
    .map(({ program, outputs }) => ({ program, outputs: outputs.filter(isWanted) }))
    .filter(({ outputs }) => outputs.length > 0);
}

export class Generators {
  private usable?: Promise<Generator[]>;
  private readonly failed = new Set<GeneratorRun>();
  private readonly results = new Map<string, Promise<StandIns>>();

  constructor(
    private readonly runs: readonly GeneratorRun[],
    private readonly units: readonly Unit[],
    private readonly links: readonly LinkStep[],
    private readonly replay: GeneratorReplay,
  ) {}

  all(): Promise<Generator[]> {
    return (this.usable ??= this.tryEach());
  }

  async unmixed(): Promise<Unmixed[]> {
    const mixed = new Set((await this.all()).flatMap(({ writes }) => writes));
    return onlyFiles(
      this.runs.filter((run) => run.isDeclared || this.failed.has(run)),
      (path) => !mixed.has(path),
    );
  }

  /** What it writes with these files in place, where that is not what lies in the tree. */
  outputsOf({ run, seconds }: Generator, standIns: StandIns): Promise<StandIns> {
    if (standIns.length === 0) return Promise.resolve([]);
    const key = digest(
      run,
      standIns.map(([, { hash }]) => hash),
    );
    return remember(this.results, key, async () => {
      const { result, written } = await this.replay.attempt(run, standIns, timeLimit(seconds));
      if (!result.ok) {
        throw new GeneratorFailure(
          `the generator ${basename(run.program)} ${result.timedOut ? "hangs" : "fails"}`,
          "Check that your build works with these flags.",
          `$ ${run.line?.text ?? spelled([run.words])}\n${result.stderr}`,
        );
      }
      return [...written].flatMap(([original, path]) => {
        const hash = hashFile(path);
        return hash === hashFile(original) ? [] : [[original, { path, hash }] as const];
      });
    });
  }

  /** One more run, with an instrument's environment. Gives what it printed. */
  async watched({ run, seconds }: Generator, standIns: StandIns, env: Env, slowdown = 1): Promise<string> {
    const { result } = await this.replay.attempt(run, standIns, timeLimit(seconds * slowdown), env);
    return `${result.stdout}\n${result.stderr}\n`;
  }

  private async tryEach(): Promise<Generator[]> {
    const usable: Generator[] = [];
    const whole = new LinkGraph(this.units, this.runs.length > 0 ? this.links : []);
    for (const run of this.runs) {
      const generator = await this.replay.tried(run, whole);
      if (!generator) this.failed.add(run);
      else if (generator.writes.length > 0) usable.push(generator);
    }
    return usable;
  }
}

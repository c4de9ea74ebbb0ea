import { pathOf, type Scope } from "../build/link/scope.js";
import { InputError } from "../model/errors.js";
import { hashFile } from "../store/file-hashes.js";
import type { GeneratorStart } from "./generator-traces.js";
import type { Execution } from "./judges/test.js";
import { type Placing, stubIn } from "./layouts.js";
import type { Layout } from "./sandbox/sandbox.js";

/** The test has put other programs in the place of those that it was to judge. */
export class Rebuilt extends InputError {
  constructor(readonly files: readonly string[]) {
    super("the test rebuilds the programs that it is to judge", "Bring the build up to date.");
  }
}

/** Whatever the mix, the test meets the user's own programs. */
export class AsBuiltLayouts implements Placing {
  private readonly layout: Required<Pick<Layout, "lying">> & Layout;

  /** `folder` is an empty one. */
  constructor(
    { graph, program }: Scope,
    private readonly folder: string,
  ) {
    const locationsOf = (...kinds: string[]): string[] =>
      graph.steps.flatMap(({ kind, locations }) => (kinds.includes(kind) ? locations : []));
    this.layout = {
      replacing: new Map(),
      lying: new Map(locationsOf("program", "library", "archive").map((path) => [path, hashFile(path)])),
      program: program && { path: pathOf(program), built: pathOf(program) },
      libraries: locationsOf("library"),
    };
  }

  of(): Promise<Layout> {
    return Promise.resolve(this.layout);
  }

  generatorsIn(): Promise<GeneratorStart[]> {
    return Promise.resolve([]);
  }

  withStubs(): Promise<Layout> {
    const { lying, program } = this.layout;
    const { stub, tripwire } = stubIn(this.folder);
    const replacing = new Map([...lying.keys()].map((path) => [path, stub]));
    return Promise.resolve({ replacing, program: program && { ...program, built: stub }, tripwire });
  }

  verify({ overwritten }: Execution): Promise<void> {
    return overwritten.length > 0 ? Promise.reject(new Rebuilt(overwritten)) : Promise.resolve();
  }

  forgetOld(): void {}
}

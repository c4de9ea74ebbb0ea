import { join } from "node:path";
import { removeTree } from "../store/remove-tree.js";
import type { Scratch } from "../store/scratch.js";
import { type Layout, type Placed, placeFile, type Placement, watchFiles } from "./placement.js";

/** Without a private view the mixed program stands in the work folder, and only `{}` leads to it. */
export class Copies implements Placement {
  readonly kind = "copies";

  constructor(private readonly scratch: Scratch) {}

  enter({ program }: Layout, watched: readonly string[]): Promise<Placed> {
    const folder = this.scratch.folder();
    if (program) placeFile(program.built, join(folder, program.path));
    return Promise.resolve({
      prefix: [],
      env: {},
      program: program && join(folder, program.path),
      folder,
      written: watchFiles(watched),
      leave: () => removeTree(folder),
    });
  }
}

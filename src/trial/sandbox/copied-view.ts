import { constants, copyFileSync, rmSync, statSync } from "node:fs";
import { quote } from "shlex";
import { outermost } from "../../model/paths.js";
import { requireRoom } from "../../store/disk-room.js";
import { removeTree } from "../../store/remove-tree.js";
import { runTool } from "../../system/run-tool.js";
import { filesInLayer, inLayer, type Namespace, namespacePrefix, placeProgram, wasEntered } from "./namespace.js";
import { copyTime, type Entered, type Layout, type Sandbox, watchFiles, wrapperEnvironment } from "./sandbox.js";

const MOST_KILOBYTES = 2 ** 20;

/** A private view in which a copy of each folder, made for every run, stands in its place. It has no overlay's limits. */
export class CopiedView implements Sandbox {
  readonly kind = "view";

  private constructor(private readonly namespace: Namespace) {}

  /** Nothing if the folders are too large. */
  static async open(namespace: Namespace): Promise<CopiedView | undefined> {
    const roots = outermost(namespace.roots);
    const { stdout } = await runTool(["du", "-skc", "--", ...roots], { cwd: "/", seconds: 60 });
    const kilobytes = parseInt(stdout.split("\n").at(-1) ?? "");
    return kilobytes <= MOST_KILOBYTES ? new CopiedView({ ...namespace, roots }) : undefined;
  }

  async enter(layout: Layout, watched: readonly string[]): Promise<Entered> {
    const { namespace } = this;
    const folder = namespace.scratch.folder();
    const started = statSync(folder).mtimeMs;
    const copyOf = (path: string): string => inLayer(namespace, folder, "copy", path) ?? path;
    for (const root of namespace.roots) {
      // A file that cannot be read is missing from the copy, and could not be read by the test either.
      const { stderr } = await runTool(["cp", "-aT", "--reflink=auto", "--", root, copyOf(root)], { cwd: folder });
      requireRoom(folder, stderr);
    }
    for (const [location, built] of layout.replacing) {
      if (copyOf(location) === location) continue;
      rmSync(copyOf(location), { force: true });
      copyFileSync(built, copyOf(location), constants.COPYFILE_FICLONE);
      copyTime(location, copyOf(location), layout.modified);
    }
    const written = watchFiles([...watched, ...layout.replacing.keys()].map(copyOf));
    return {
      prefix: namespacePrefix(
        namespace,
        folder,
        namespace.roots.map((root, at) => `mount -n --bind copy${at} ${quote(root)}`),
      ),
      env: wrapperEnvironment(layout),
      program: placeProgram(namespace, folder, layout),
      folder,
      written: (path) => written(copyOf(path)),
      allWritten: () =>
        new Map([...filesInLayer(namespace, folder, "copy")].filter(([, copy]) => statSync(copy).mtimeMs >= started)),
      wasEntered: () => wasEntered(folder),
      leave: () => removeTree(folder),
    };
  }
}

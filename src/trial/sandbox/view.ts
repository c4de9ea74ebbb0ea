// A private view is a mount namespace in which an overlay covers each of the user's folders. The mixed files are a
// layer above the user's, and what the test writes goes to a layer that is thrown away.

import { chmodSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { unique } from "../../model/collections.js";
import { outermost } from "../../model/paths.js";
import { isFile } from "../../store/file-hashes.js";
import { removeTree } from "../../store/remove-tree.js";
import { CopiedView } from "./copied-view.js";
import { filesInLayer, inLayer, type Namespace, namespacePrefix, placeProgram, wasEntered } from "./namespace.js";
import {
  copyTime,
  type Entered,
  type Layout,
  placeFile,
  type Sandbox,
  watchFiles,
  wrapperEnvironment,
} from "./sandbox.js";

const LIMITS =
  "an overlay, in which a test cannot rename a folder that it did not make, or change another group's files";

export class View implements Sandbox {
  readonly kind = "view";
  readonly limits?: Sandbox["limits"];

  constructor(
    private readonly namespace: Namespace,
    /** What is mounted inside the roots, the outer first. An overlay would hide it. */
    private readonly mountsInside: readonly string[],
    /** The run may be on another machine. An overlay cannot write to the shared folder, so that layer is made there. */
    private readonly onNode: boolean,
  ) {
    if (namespace.userNamespace) this.limits = { text: LIMITS, without: () => CopiedView.open(namespace) };
  }

  enter(layout: Layout, watched: readonly string[]): Promise<Entered> {
    const { namespace } = this;
    const { replacing } = layout;
    const folder = namespace.scratch.folder();
    for (const [at, root] of namespace.roots.entries()) {
      for (const layer of ["upper", "work", "mix"]) mkdirSync(join(folder, `${layer}${at}`));
      chmodSync(join(folder, `upper${at}`), statSync(root).mode);
      // Mount options cannot hold a path with a comma or a colon.
      const kept = this.mountsInside.indexOf(root);
      symlinkSync(kept < 0 ? root : `kept${kept}`, join(folder, `user${at}`));
    }
    for (const [location, built] of replacing) {
      const to = inLayer(namespace, folder, "mix", location);
      if (to === undefined) continue;
      placeFile(built, to);
      copyTime(location, to, layout.modified);
    }

    const outside = watchFiles(watched);
    return Promise.resolve({
      prefix: [
        ...(this.onNode ? this.localLayer(folder, [...watched, ...replacing.keys()]) : []),
        ...namespacePrefix(namespace, folder, this.mounts),
      ],
      env: wrapperEnvironment(layout),
      program: placeProgram(namespace, folder, layout),
      folder,
      written: (path) => {
        const upper = inLayer(namespace, folder, "upper", path);
        return upper !== undefined && isFile(upper) ? upper : outside(path);
      },
      allWritten: () => filesInLayer(namespace, folder, "upper"),
      wasEntered: () => wasEntered(folder),
      leave: () => removeTree(folder),
    });
  }

  /** A prefix that makes the written layers on the node's own disk, and afterwards copies the `wanted` files back. */
  private localLayer(folder: string, wanted: readonly string[]): string[] {
    const files = wanted.flatMap((path) => inLayer(this.namespace, ".", "upper", path) ?? []);
    const script = [
      "local=$(mktemp -d) || exit",
      `trap 'chmod -R u+rwx "$local"; rm -rf "$local"' EXIT`,
      "trap 'exit 143' TERM INT HUP",
      `(cd ${quote(folder)} && cp -a upper* work* "$local" && ln -s "$local" local) || exit`,
      '"$@"',
      "status=$?",
      'cd "$local"',
      ...files.map((file) => `[ -f ${quote(file)} ] && cp --parents ${quote(file)} ${quote(folder)}`),
      "exit $status",
    ];
    writeFileSync(join(folder, "layer.sh"), `${script.join("\n")}\n`);
    return ["sh", join(folder, "layer.sh")];
  }

  private get mounts(): string[] {
    const { mountsInside } = this;
    const { roots, userNamespace } = this.namespace;
    const written = this.onNode ? "local/" : "";
    // Only with redirect_dir can a folder be renamed, and only root may ask for it.
    const options = (at: number): string =>
      `lowerdir=mix${at}:user${at},upperdir=${written}upper${at},workdir=${written}work${at},${userNamespace ? "userxattr" : "redirect_dir=on"}`;
    const mount = (point: string): string =>
      roots.includes(point)
        ? `mount -n -t overlay overlay -o ${options(roots.indexOf(point))} ${quote(point)}`
        : `mount -n --rbind kept${mountsInside.indexOf(point)} ${quote(point)}`;
    return [
      ...mountsInside.map(
        (point, at) => `${isFile(point) ? ":>" : "mkdir "}kept${at} && mount -n --rbind ${quote(point)} kept${at}`,
      ),
      ...unique([...outermost(roots), ...mountsInside]).map(mount),
    ];
  }
}

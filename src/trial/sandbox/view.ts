// A private view is a mount namespace in which an overlay covers each of the user's folders. The mixed files are a
// layer above the user's, and what the test writes goes to a layer that is thrown away.
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { quote } from "shlex";
import { unique } from "../../model/collections.js";
import { isInside, outermost } from "../../model/paths.js";
import { isFile } from "../../store/file-hashes.js";
import { removeTree } from "../../store/remove-tree.js";
import { Scratch } from "../../store/scratch.js";
import { runTool } from "../../system/run-tool.js";
import {
  copyTime,
  type Entered,
  type Layout,
  placeFile,
  type Sandbox,
  watchFiles,
  wrapperEnvironment,
} from "./sandbox.js";

const ENTERED = "entered";

class View implements Sandbox {
  readonly kind = "view";
  private readonly mountsInside: readonly string[];

  constructor(
    private readonly roots: readonly string[],
    private readonly cwd: string,
    private readonly scratch: Scratch,
    /** Root needs none, and inside one would lose the right to other owners' files. */
    private readonly userNamespace: boolean,
    /** The run may be on another machine. An overlay cannot write to the shared folder, so that layer is made there. */
    private readonly onNode: boolean,
  ) {
    const inside = mountPoints().filter((point) => roots.some((root) => point !== root && isInside(point, root)));
    this.mountsInside = outermost(inside);
  }

  enter(layout: Layout, watched: readonly string[]): Promise<Entered> {
    const { replacing, program } = layout;
    const folder = this.scratch.folder();
    for (const [at, root] of this.roots.entries()) {
      for (const layer of ["upper", "work", "mix"]) mkdirSync(join(folder, `${layer}${at}`));
      chmodSync(join(folder, `upper${at}`), statSync(root).mode);
      // Mount options cannot hold a path with a comma or a colon.
      symlinkSync(root, join(folder, `user${at}`));
    }
    for (const [location, built] of replacing) {
      const to = this.inLayer(folder, "mix", location);
      if (to === undefined) continue;
      placeFile(built, to);
      copyTime(location, to, layout.modified);
    }
    const inTree = program !== undefined && replacing.has(program.path) && this.inLayer(folder, "mix", program.path);
    if (program && !inTree) placeFile(program.built, join(folder, "bin", basename(program.path)));

    const outside = watchFiles(watched);
    return Promise.resolve({
      prefix: [
        ...(this.onNode ? this.localLayer(folder, [...watched, ...replacing.keys()]) : []),
        "unshare",
        ...(this.userNamespace ? ["--map-root-user"] : []),
        "--mount",
        "sh",
        "-c",
        this.script(folder),
        "sh",
      ],
      env: wrapperEnvironment(layout),
      program: program && (inTree ? program.path : join(folder, "bin", basename(program.path))),
      folder,
      written: (path) => {
        const upper = this.inLayer(folder, "upper", path);
        return upper !== undefined && isFile(upper) ? upper : outside(path);
      },
      wasEntered: () => existsSync(join(folder, ENTERED)),
      leave: () => removeTree(folder),
    });
  }

  /** A prefix that makes the written layers on the node's own disk, and afterwards copies the `wanted` files back. */
  private localLayer(folder: string, wanted: readonly string[]): string[] {
    const files = wanted.flatMap((path) => this.inLayer(".", "upper", path) ?? []);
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

  private inLayer(folder: string, layer: string, path: string): string | undefined {
    const at = this.roots.findIndex((root) => isInside(path, root));
    return at < 0 ? undefined : join(folder, `${layer}${at}`, relative(this.roots[at] ?? "", path));
  }

  private script(folder: string): string {
    const written = this.onNode ? "local/" : "";
    const options = (at: number): string =>
      `lowerdir=mix${at}:user${at},upperdir=${written}upper${at},workdir=${written}work${at}${this.userNamespace ? ",userxattr" : ""}`;
    const asUser = this.userNamespace && process.getuid?.() !== 0;
    return [
      `cd ${quote(folder)}`,
      // An overlay would hide what is mounted inside the folder.
      ...this.mountsInside.map(
        (point, at) => `${isFile(point) ? ":>" : "mkdir "}kept${at} && mount -n --rbind ${quote(point)} kept${at}`,
      ),
      ...this.roots.map((root, at) => `mount -n -t overlay overlay -o ${options(at)} ${quote(root)}`),
      ...this.mountsInside.map((point, at) => `mount -n --rbind kept${at} ${quote(point)}`),
      `:>${ENTERED}`,
      // A process that was in the folder before the mount would still write to the real one.
      `cd ${quote(this.cwd)}`,
      `exec ${asUser ? `unshare --map-user=${process.getuid?.()} --map-group=${process.getgid?.()} ` : ""}"$@"`,
    ].join(" && ");
  }
}

function mountPoints(): string[] {
  return readFileSync("/proc/self/mountinfo", "utf8")
    .split("\n")
    .flatMap((line) => line.split(" ")[4] ?? [])
    .map((point) => point.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))));
}

export type ViewAttempt = { view: View; scratch: Scratch } | { view?: undefined; reason: string };

/**
 * Only a real mount shows whether a view is possible. Its layers must lie outside the covered folders and on a local
 * file system, so several places are tried. The caller removes the scratch folder.
 */
export async function openView(
  folders: readonly string[],
  cwd: string,
  preferred: string,
  onNode = false,
): Promise<ViewAttempt> {
  const roots = outermost(folders);
  const places = unique(onNode ? [preferred] : [preferred, tmpdir(), "/var/tmp", "/dev/shm"]).filter(
    (place) => existsSync(place) && !roots.some((root) => isInside(place, root)),
  );
  let reason = `${onNode ? "the work folder" : "every temporary folder"} lies inside ${roots.join(" or ")}`;
  for (const place of places) {
    let scratch: Scratch;
    try {
      scratch = new Scratch(place);
    } catch {
      continue;
    }
    for (const userNamespace of process.getuid?.() === 0 ? [false, true] : [true]) {
      const view = new View(roots, cwd, scratch, userNamespace, onNode);
      const built = join(scratch.folder(), "program");
      writeFileSync(built, "", { mode: 0o755 });
      const probe = await view.enter({ replacing: new Map(), program: { path: "program", built } }, []);
      const { ok, stderr } = await runTool([...probe.prefix, "test", "-x", probe.program ?? ""], { cwd: scratch.path });
      removeTree(probe.folder);
      if (ok) return { view, scratch };
      reason = stderr.trim().split("\n")[0] || `programs cannot run from ${place}`;
    }
    scratch.remove();
  }
  return { reason };
}

// Only a real mount shows whether a private view is possible, and of which folders.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unique } from "../../model/collections.js";
import { isInside, isInsideAny, outermost } from "../../model/paths.js";
import { isFile } from "../../store/file-hashes.js";
import { removeTree } from "../../store/remove-tree.js";
import { Scratch } from "../../store/scratch.js";
import { runTool } from "../../system/run-tool.js";
import { View } from "./view.js";

export type ViewAttempt =
  | { view: View; scratch: Scratch; /** What a test writes there stays. */ uncovered: string[] }
  | { view?: undefined; reason: string };

interface Setting {
  cwd: string;
  /** Where the layers go, if they can. */
  preferred: string;
  onNode: boolean;
}

/** Covers `needed`, and as many of `wanted` as can be. The caller removes the scratch folder. */
export async function openView(
  needed: readonly string[],
  wanted: readonly string[],
  setting: Setting,
): Promise<ViewAttempt> {
  const withMounts = (folders: readonly string[]): string[] => [
    ...outermost(folders),
    ...mountsInside(folders).filter((point) => !isFile(point)),
  ];
  const all = withMounts([...needed, ...wanted]);
  const whole = await mountAll(all, setting);
  if (whole.view) return whole;

  // The root folder, for one, cannot be covered.
  let covered = outermost(needed);
  let best = await mountAll(covered, setting);
  for (const folder of all) {
    if (!best.view) break;
    const more = unique([
      ...outermost([...covered, folder]),
      ...mountsInside([...covered, folder]).filter((point) => point === folder || covered.includes(point)),
    ]);
    const attempt = covered.includes(folder) ? undefined : await mountAll(more, setting);
    if (!attempt?.view) continue;
    best.scratch.remove();
    [covered, best] = [more, attempt];
  }
  return best.view ? { ...best, uncovered: outermost(all.filter((folder) => !covered.includes(folder))) } : best;
}

/** The layers must lie outside the covered folders and on a local file system, so several places are tried. */
async function mountAll(roots: readonly string[], { cwd, preferred, onNode }: Setting): Promise<ViewAttempt> {
  const places = unique(onNode ? [preferred] : [preferred, tmpdir(), "/var/tmp", "/dev/shm"]).filter(
    (place) => existsSync(place) && !isInsideAny(place, roots),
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
      const view = new View({ roots, cwd, scratch, userNamespace }, mountsInside(roots), onNode);
      const built = join(scratch.folder(), "program");
      writeFileSync(built, "", { mode: 0o755 });
      const probe = await view.enter({ replacing: new Map(), program: { path: "program", built } }, []);
      const { ok, stderr } = await runTool([...probe.prefix, "test", "-x", probe.program ?? ""], { cwd: scratch.path });
      removeTree(probe.folder);
      if (ok) return { view, scratch, uncovered: [] };
      reason = stderr.trim().split("\n")[0] || `programs cannot run from ${place}`;
    }
    scratch.remove();
  }
  return { reason };
}

/** The outer ones come first. */
function mountsInside(folders: readonly string[]): string[] {
  const roots = outermost(folders).filter((root) => root !== "/");
  const points = readFileSync("/proc/self/mountinfo", "utf8")
    .split("\n")
    .flatMap((line) => line.split(" ")[4] ?? [])
    .map((point) => point.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))));
  return unique(points.filter((point) => roots.some((root) => point !== root && isInside(point, root)))).sort();
}

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Downloaded sources, builds and work folders stay outside the project. */
export const BENCH_FOLDER = join(
  process.env.XDG_CACHE_HOME ?? join(process.env.HOME ?? tmpdir(), ".cache"),
  "optbisect-bench",
);

/** The folder of a Debian source package, downloaded on first use. */
export function debianSource(name: string): string {
  const folder = join(BENCH_FOLDER, "sources", name);
  if (!existsSync(folder))
    execFileSync(join(import.meta.dirname, "get-source"), [name, folder], { stdio: ["ignore", "ignore", "inherit"] });
  return folder;
}

export function emptyFolder(name: string): string {
  const folder = join(BENCH_FOLDER, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

export async function seconds(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

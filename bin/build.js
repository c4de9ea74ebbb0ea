// Compiles src/ to dist/, first installing the npm packages if a fresh clone lacks them.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const tsc = join(root, "node_modules/typescript/bin/tsc");

function run(program, args) {
  const { status } = spawnSync(program, args, { cwd: root, stdio: ["ignore", process.stderr, process.stderr] });
  if (status !== 0) process.exit(status ?? 1);
}

// A global install from git runs this script with its own "global" and "prefix" settings in the environment.
const here = ["--global=false", "--location=project", `--prefix=${root}`, "--dry-run=false"];
if (!existsSync(tsc)) run("npm", ["ci", "--ignore-scripts", "--include=dev", ...here]);
run(process.execPath, [tsc]);

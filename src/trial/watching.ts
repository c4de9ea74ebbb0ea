// The environment that makes a run write down what its mix asks to have watched.

import { mkdirSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { digest } from "../model/digest.js";
import type { Watch } from "../model/mix.js";
import type { Env } from "../model/unit.js";
import { hashFile, isFile } from "../store/file-hashes.js";
import type { WorkFolder } from "../store/work-folder.js";
import { findProgram } from "../system/find-program.js";
import { runTool } from "../system/run-tool.js";

const PROBE_SOURCE = fileURLToPath(new URL("../../src/system/probe/probe.c", import.meta.url));
export const PROBE_NAME = "optbisect-probe.so";
const MOST_NOTE_BYTES = 32 * 2 ** 20;
const SANITIZERS: Env = {
  ASAN_OPTIONS: "detect_leaks=0:detect_stack_use_after_return=1:verify_asan_link_order=0",
  UBSAN_OPTIONS: "print_stacktrace=1",
  MSAN_OPTIONS: "symbolize=1",
  TSAN_OPTIONS: "ignore_noninstrumented_modules=1:halt_on_error=1",
};

const before = (name: string, env: Env, value: string): Env => ({
  [name]: [value, env[name] ?? process.env[name]].filter(Boolean).join(":"),
});

export class Watching {
  private library?: Promise<string | undefined>;

  constructor(private readonly work: WorkFolder) {}

  /** The probe, built once and kept with the objects. Nothing on a machine without a C compiler. */
  probe(): Promise<string | undefined> {
    return (this.library ??= this.build());
  }

  /** `env` is the run's other variables, and `folder` its own. */
  async environment(watch: Watch, env: Env, folder: string): Promise<Env> {
    const notes = join(folder, "notes");
    mkdirSync(notes);
    if (watch.kind === "checks") {
      return Object.fromEntries(
        Object.entries(SANITIZERS).map(([name, options]) => [name, `${options}:log_path="${notes}/report"`]),
      );
    }
    const probe = await this.probe();
    if (!probe) return {};
    return {
      // LD_PRELOAD has no way to hold a blank.
      ...(probe.includes(" ")
        ? { ...before("LD_PRELOAD", env, basename(probe)), ...before("LD_LIBRARY_PATH", env, dirname(probe)) }
        : before("LD_PRELOAD", env, probe)),
      ...before("ASAN_OPTIONS", env, "verify_asan_link_order=0"),
      OPTBISECT_PROBE: join(notes, "probe"),
      OPTBISECT_WATCH: watch.kind,
      ...(watch.kind === "regions" && watch.parallel && { OPTBISECT_PARALLEL: ` ${watch.parallel.join(" ")} ` }),
    };
  }

  notesIn(folder: string): string {
    const files = readdirSync(join(folder, "notes")).map((name) => join(folder, "notes", name));
    let bytes = 0;
    return files
      .filter((file) => (bytes += statSync(file).size) < MOST_NOTE_BYTES)
      .map((file) => readFileSync(file, "utf8"))
      .join("");
  }

  private async build(): Promise<string | undefined> {
    const path = join(this.work.objects, digest(hashFile(PROBE_SOURCE), process.arch).slice(0, 32), PROBE_NAME);
    if (isFile(path)) return path;
    const cwd = this.work.scratch.folder();
    const compiler = ["cc", "gcc", "clang"].map((name) => findProgram(name, cwd)).find(Boolean);
    const made =
      compiler &&
      (await runTool(
        [compiler, "-std=gnu99", "-w", "-shared", "-fPIC", "-O1", PROBE_SOURCE, "-o", "probe.so", "-ldl"],
        { cwd },
      ));
    if (!made || !made.ok) return undefined;
    mkdirSync(dirname(path), { recursive: true });
    renameSync(join(cwd, "probe.so"), path);
    return path;
  }
}

// The environment that makes a run write down what its mix asks to have watched.

import { mkdirSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../model/digest.js";
import type { Watch } from "../model/mix.js";
import type { Env } from "../model/unit.js";
import { hashFile, isFile } from "../store/file-hashes.js";
import type { WorkFolder } from "../store/work-folder.js";
import { buildPreload, preloading, preloadSource } from "../system/preload.js";

const PROBE_SOURCE = "probe/probe.c";
export const PROBE_NAME = "optbisect-probe.so";
const MOST_NOTE_BYTES = 32 * 2 ** 20;
const SANITIZERS: Env = {
  ASAN_OPTIONS: "detect_leaks=0:detect_stack_use_after_return=1:verify_asan_link_order=0",
  UBSAN_OPTIONS: "print_stacktrace=1",
  MSAN_OPTIONS: "symbolize=1",
  TSAN_OPTIONS: "ignore_noninstrumented_modules=1:halt_on_error=1",
};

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
      ...preloading(probe, env),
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
    const path = join(
      this.work.objects,
      digest(hashFile(preloadSource(PROBE_SOURCE)), process.arch).slice(0, 32),
      PROBE_NAME,
    );
    if (isFile(path)) return path;
    const made = await buildPreload(PROBE_SOURCE, this.work.scratch.folder()).catch(() => undefined);
    if (!made) return undefined;
    mkdirSync(dirname(path), { recursive: true });
    renameSync(made, path);
    return path;
  }
}

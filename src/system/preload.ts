// The small C libraries that are loaded into the processes of a build or a test.

import { basename, dirname, join } from "node:path";
import { ToolError } from "../model/errors.js";
import type { Env } from "../model/unit.js";
import { findProgram } from "./find-program.js";
import { packageFile } from "./package-file.js";
import { runTool } from "./run-tool.js";

/** `source` is relative to this folder. */
export const preloadSource = (source: string): string => packageFile(`src/system/${source}`);

/** Compiles the library into `folder`, and gives its path. */
export async function buildPreload(source: string, folder: string): Promise<string> {
  const compiler = ["cc", "gcc", "clang"].map((name) => findProgram(name, folder)).find(Boolean);
  const hint = "Install a C compiler for this machine, named cc, gcc or clang.";
  if (!compiler) throw new ToolError("no C compiler was found", hint);
  const library = join(folder, "preload.so");
  const options = ["-std=gnu99", "-w", "-shared", "-fPIC", "-O1"];
  const { ok, stderr } = await runTool([compiler, ...options, preloadSource(source), "-o", library, "-ldl"], {
    cwd: folder,
  });
  if (!ok) throw new ToolError(`${compiler} cannot build ${basename(source)}`, hint, stderr);
  return library;
}

/** The variables that load `library` into every process. `env` holds others that the command gets. */
export function preloading(library: string, env: Env = {}): Env {
  const before = (name: string, value: string): Env => ({
    [name]: [value, env[name] ?? process.env[name]].filter(Boolean).join(":"),
  });
  return {
    // LD_PRELOAD has no way to hold a blank.
    ...(library.includes(" ")
      ? { ...before("LD_PRELOAD", basename(library)), ...before("LD_LIBRARY_PATH", dirname(library)) }
      : before("LD_PRELOAD", library)),
    // A sanitized program would refuse to start beside it.
    ...before("ASAN_OPTIONS", "verify_asan_link_order=0"),
  };
}

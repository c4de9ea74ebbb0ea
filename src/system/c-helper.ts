// The small C programs and libraries that go into the processes of a build or a test.

import { basename, join, parse } from "node:path";
import { ToolError } from "../model/errors.js";
import { findProgram } from "./find-program.js";
import { packageFile } from "./package-file.js";
import { runTool } from "./run-tool.js";

export interface Helper {
  /** Relative to this folder. */
  source: string;
  kind: "program" | "library";
}

export const helperSource = ({ source }: Helper): string => packageFile(`src/system/${source}`);

/** Compiles the helper into `folder`, and gives its path. */
export async function buildHelper(helper: Helper, folder: string): Promise<string> {
  const compiler = ["cc", "gcc", "clang"].map((name) => findProgram(name, folder)).find(Boolean);
  const hint = "Install a C compiler for this machine, named cc, gcc or clang.";
  if (!compiler) throw new ToolError("no C compiler was found", hint);
  const isLibrary = helper.kind === "library";
  const output = join(folder, `optbisect-${parse(helper.source).name}${isLibrary ? ".so" : ""}`);
  const options = isLibrary ? ["-shared", "-fPIC", "-O1", "-ldl"] : [];
  const { ok, stderr } = await runTool([compiler, "-std=gnu99", "-w", helperSource(helper), "-o", output, ...options], {
    cwd: folder,
  });
  if (!ok) throw new ToolError(`${compiler} cannot build ${basename(helper.source)}`, hint, stderr);
  return output;
}

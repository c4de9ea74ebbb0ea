import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { InputError } from "../../model/errors.js";
import type { Env } from "../../model/unit.js";
import { killMarked, newMark } from "../descendants.js";
import { findProgram } from "../find-program.js";
import { runTool } from "../run-tool.js";
import { shellWords } from "../shell.js";

const PRELOAD_SOURCE = fileURLToPath(new URL("../../../src/system/trace/preload.c", import.meta.url));
/** As long as the name of a note. */
const NO_PARENT = "0".repeat(32);

export interface TracedProcess {
  id: string;
  parent: string;
  directory: string;
  /** With response files expanded. */
  words: string[];
  env: Env;
}

async function buildPreload(folder: string): Promise<string> {
  const compiler = ["cc", "gcc", "clang"].map((name) => findProgram(name, folder)).find(Boolean);
  const hint = "Recording needs a C compiler for this machine, named cc, gcc or clang.";
  if (!compiler) throw new InputError("no C compiler was found", hint);
  const library = join(folder, "preload.so");
  const { ok, stderr } = await runTool(
    [compiler, "-std=gnu99", "-shared", "-fPIC", "-O1", PRELOAD_SOURCE, "-o", library],
    { cwd: folder },
  );
  if (!ok) throw new InputError(`${compiler} cannot build the recorder`, hint, stderr);
  return library;
}

/** Runs a build on the user's terminal. Gives its status and every process that it started, in order. */
export async function trace(
  command: readonly string[],
  folder: string,
  signal?: AbortSignal,
): Promise<{ status: number; processes: Iterable<TracedProcess> }> {
  if (!findProgram(command[0] ?? "", "."))
    throw new InputError(
      `${command[0]} was not found`,
      "Give the build command after --, as in: optbisect record -- make",
    );
  const notes = join(folder, "notes");
  mkdirSync(notes);
  const env = {
    LD_PRELOAD: [process.env.LD_PRELOAD, await buildPreload(folder)].filter(Boolean).join(":"),
    OPTBISECT_NOTES: notes,
    OPTBISECT_PARENT: NO_PARENT,
    // A sanitized program that the build runs would refuse to start beside the recorder.
    ASAN_OPTIONS: [process.env.ASAN_OPTIONS, "verify_asan_link_order=0"].filter(Boolean).join(":"),
  };
  const mark = newMark();
  const result = await execa("prlimit", [`--locks=${mark}:`, "--", ...command], {
    env,
    stdio: "inherit",
    reject: false,
    cancelSignal: signal,
  });
  await killMarked(mark);
  signal?.throwIfAborted();
  return {
    status: result.signal ? 128 + constants.signals[result.signal] : (result.exitCode ?? 127),
    processes: readNotes(notes),
  };
}

function* readNotes(folder: string): Generator<TracedProcess> {
  for (const id of readdirSync(folder).sort()) {
    const [parent = "", directory = "", program = "", amount = "", ...rest] = readFileSync(
      join(folder, id),
      "utf8",
    ).split("\0");
    const words = rest.slice(0, 2 * Number(amount)).flatMap((word, at) => {
      const response = rest[at + 1];
      if (at % 2 === 1) return [];
      return response ? responseWords(response.slice(1), word) : word;
    });
    // The path says which compiler ran. For a script it is the script's, and the first word names its interpreter.
    if (basename(program) === basename(words[0] ?? "")) words[0] = resolve(directory, program);
    const variables = rest
      .slice(2 * Number(amount), -1)
      .map((text) => [text.split("=", 1)[0] ?? "", text.slice(text.indexOf("=") + 1)] as const);
    yield { id, parent, directory, words, env: Object.fromEntries(variables) };
  }
}

function responseWords(text: string, word: string): string[] {
  try {
    return shellWords(text, word);
  } catch {
    return [word];
  }
}

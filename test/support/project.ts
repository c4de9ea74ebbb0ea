import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

const parent = realpathSync(mkdtempSync(join(tmpdir(), "optbisect-test.")));
process.on("exit", () => rmSync(parent, { recursive: true, force: true }));

export const scratch = () => mkdtempSync(join(parent, "t"));

/** Writes the files into `root`. One that starts with `#!` is executable. */
export function write(files: Record<string, string>, root = scratch()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return root;
}

/** The files, with a database of these commands. An entry's file is the first word of its command that is one of them. */
export function project(files: Record<string, string>, commands: string[], root = scratch()) {
  const entries = commands.map((command) => ({
    directory: root,
    command,
    file: command.split(" ").find((word, at) => at > 0 && word in files),
  }));
  return write({ ...files, "compile_commands.json": JSON.stringify(entries) }, root);
}

export function cProject(files: Record<string, string>, flags = "-O0", root = scratch()) {
  const sources = Object.keys(files).filter((name) => name.endsWith(".c"));
  return project(
    files,
    sources.map((source) => `gcc ${flags} -c ${source} -o ${source}.o`),
    root,
  );
}

export function copyOf(folder: string) {
  const root = scratch();
  cpSync(join(ROOT, folder), root, { recursive: true });
  return root;
}

export function sh(command: string, cwd: string) {
  return execFileSync("sh", ["-c", command], { cwd, encoding: "utf8", stdio: "pipe" });
}

/** Every name under `root`, with its time and contents. */
export function snapshot(root: string) {
  const describe = (path: string) => {
    const status = lstatSync(path, { bigint: true });
    return status.isFile() ? `${status.mtimeNs} ${createHash("sha1").update(readFileSync(path)).digest("hex")}` : "";
  };
  return Object.fromEntries(
    readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => [name, describe(join(root, name))]),
  );
}

/** A C function that returns 1 when optimised and 0 when not. */
export const telltale = (name: string) =>
  `int ${name}(void) {\n#ifdef __OPTIMIZE__\n  return 1;\n#else\n  return 0;\n#endif\n}\n`;

/** Units a.c, b.c and c.c of telltale functions, and a main with this body. */
export const abc = (body: string) => ({
  "main.c": `#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint a(void), b(void), c(void);\nint main(int argc, char **argv) { ${body} }\n`,
  "a.c": telltale("a"),
  "b.c": telltale("b"),
  "c.c": telltale("c"),
});

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { copyOf, ROOT, write } from "./project.js";

/** The programs of test/corpus, each with the answer in its case.json. */
export const CASES = readdirSync(join(ROOT, "test/corpus")).map((name) => ({
  name,
  flags: [],
  ...JSON.parse(readFileSync(join(ROOT, "test/corpus", name, "case.json"), "utf8")),
}));

/** A copy of the case, with the database that a good build would leave. */
export function layOut({ name, compiler, flags, good, sources }) {
  const root = copyOf(`test/corpus/${name}`);
  rmSync(join(root, "case.json"));
  const output = (file) => (compiler === "ldc2" ? [`-of=${file}.o`] : ["-o", `${file}.o`]);
  const entries = sources.map((file) => ({
    directory: root,
    file,
    arguments: [compiler, ...flags, ...good.split(" "), "-c", file, ...output(file)],
  }));
  return write({ "compile_commands.json": JSON.stringify(entries) }, root);
}

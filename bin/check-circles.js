// Fails if some modules of src/ import each other, even if only for types.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { alg, Graph } from "@dagrejs/graphlib";
import ts from "typescript";

const root = join(import.meta.dirname, "../src");
const graph = new Graph();
for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  for (const { fileName } of ts.preProcessFile(readFileSync(join(root, file), "utf8")).importedFiles)
    if (fileName.startsWith(".")) graph.setEdge(file, join(dirname(file), fileName).replace(/\.js$/, ".ts"));
}
const circles = alg.findCycles(graph);
for (const circle of circles) console.error(`These import each other: ${circle.join(", ")}`);
process.exitCode = circles.length > 0 ? 1 : 0;

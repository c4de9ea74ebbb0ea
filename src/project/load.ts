import { dirname, join } from "node:path";
import { InputError } from "../model/errors.js";
import { statusOf } from "../store/file-hashes.js";
import type { Toolchains } from "../toolchain/toolchains.js";
import { BuildReader } from "./build-reader.js";
import { DATABASE_NAME, HOW_TO_GET_ONE, readDatabase } from "./database.js";
import type { Project } from "./project.js";

/** `input` is a compilation database or a build folder. */
export async function loadProject(input: string, toolchains: Toolchains): Promise<Project> {
  const database = statusOf(input)?.isDirectory() ? join(input, DATABASE_NAME) : input;
  const reader = new BuildReader(toolchains);
  for (const entry of readDatabase(database)) await reader.addEntry(entry);
  const project = reader.project(dirname(database));
  if (project.units.length === 0)
    throw new InputError(`${database} has no entry that compiles a source`, HOW_TO_GET_ONE);
  return project;
}

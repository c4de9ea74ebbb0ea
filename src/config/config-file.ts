import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readJsonFile } from "./json-file.js";
import { type Config, configSchema } from "./schema.js";
import { validate } from "./validate.js";

const DEFAULT_FILE = "optbisect.config.json";

/** The options in the named file, or in the default one if it exists. */
export function readConfig(file: string | undefined): Config {
  if (file === undefined && !existsSync(DEFAULT_FILE)) return {};
  const path = file ?? DEFAULT_FILE;
  const json = readJsonFile(path, 'A config file holds one JSON object, such as { "good": "-O2", "bad": "-O3" }.');
  const options = validate(configSchema, json, (key) => `"${key}"`, `${path}: `);
  delete options.$schema;
  delete options.version;
  // The file must mean the same from whichever folder it is named.
  for (const key of ["input", "workDir"] as const) {
    if (options[key] !== undefined) options[key] = resolve(dirname(path), options[key]);
  }
  return options;
}

import { join as shellLine } from "shlex";
import { flagOf } from "./option-types.js";
import type { Options } from "./schema.js";

/** Options as a user would type them. */
export function commandLine({ input, ...options }: Options): string {
  const words = Object.entries(options).flatMap(([key, value]) =>
    [value ?? []]
      .flat()
      .flatMap((each) => (each === true ? [flagOf(key)] : each === false ? [] : [flagOf(key), String(each)])),
  );
  return shellLine([...words, ...(input === undefined ? [] : [input])]);
}

import { type Command, Option as Flag } from "commander";
import { z } from "zod";
import { readConfig } from "../config/config-file.js";
import { flagInfo, flagOf } from "../config/option-types.js";
import { type Options, searchOptionsIn, type SignoffOptions, signoffSchema } from "../config/schema.js";
import { validate } from "../config/validate.js";

/** Gives the command one flag for each key of the schema. */
export function addFlags(command: Command, schema: z.ZodObject<Record<string, z.ZodOptional>>): Command {
  for (const [key, type] of Object.entries(schema.shape)) {
    const info = flagInfo.get(type);
    if (!info) continue;
    const repeatable = type.unwrap() instanceof z.ZodArray;
    const flag = new Flag(
      flagOf(key) + (info.value ? ` <${info.value}>` : ""),
      `${type.description}${repeatable ? " (repeatable)" : ""}`,
    );
    if (repeatable) flag.argParser((value, earlier: string[] = []) => [...earlier, value]);
    // Text that is no number stays text, for the schema to refuse by name.
    if (type.unwrap() instanceof z.ZodNumber)
      flag.argParser((value) => (value.trim() === "" || Number.isNaN(Number(value)) ? value : Number(value)));
    command.addOption(flag.helpGroup(`${info.group}:`));
  }
  return command;
}

export function addConfigFlag(command: Command): Command {
  return command.addOption(
    new Flag("--config <file>", "Read options from this file (default: optbisect.config.json)").helpGroup("Other:"),
  );
}

/** The config file's options, overruled by the command line's. */
export function readSignoffOptions(
  { config, ...flags }: Record<string, unknown>,
  input: string | undefined,
): SignoffOptions {
  const given = validate(signoffSchema, { ...flags, ...(input !== undefined && { input }) }, flagOf);
  return { ...readConfig(typeof config === "string" ? config : undefined), ...given };
}

/** Without the keys that only a sign-off has, which one config file may hold too. */
export function readOptions(flags: Record<string, unknown>, input: string | undefined): Options {
  return searchOptionsIn(readSignoffOptions(flags, input));
}

import { z } from "zod";

/** How an option is written on the command line. Its flag is its key in kebab case. */
export interface FlagInfo {
  group: string;
  /** The value's placeholder. A switch has none. */
  value?: string;
}

export const flagInfo = z.registry<FlagInfo>();

export function option<Type extends z.ZodType>(
  type: Type,
  group: string,
  value: string | undefined,
  description: string,
): z.ZodOptional<Type> {
  const described = type.optional().describe(description);
  flagInfo.add(described as z.ZodType, { group, value });
  return described;
}

function isRegex(pattern: string): boolean {
  try {
    new RegExp(pattern);
    return true;
  } catch {
    return false;
  }
}

export const flags = z.string('must be a string of flags, such as "-O2 -g"');
export const text = z.string("must be a string").min(1, "must not be empty");
export const regex = text.refine(isRegex, "must be a valid regular expression");
export const variable = text.regex(/^[A-Za-z_][A-Za-z0-9_]*=/, "must have the form NAME=value");
export const toggle = z.boolean("must be true or false");
export const positive = z.number("must be a number").positive("must be above 0");
export const atLeastZero = z.number("must be a number").min(0, "must not be negative");
export const whole = z.int("must be a whole number").min(1, "must be at least 1");
export const list = <Type extends z.ZodType>(item: Type): z.ZodArray<Type> => z.array(item, "must be a list");
export const choice = <const Names extends readonly string[]>(
  ...names: Names
): z.ZodEnum<{ [N in Names[number]]: N }> => z.enum(names, `must be one of: ${names.join(", ")}`);

export function flagOf(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

import type { z } from "zod";
import { InputError } from "../model/errors.js";

/** Parses `value`, or throws an error that names each wrong key as `nameOf` spells it. */
export function validate<Schema extends z.ZodObject>(
  schema: Schema,
  value: unknown,
  nameOf: (key: string) => string,
  where = "",
): z.infer<Schema> {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;

  const problems = result.error.issues.flatMap((issue) => {
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => `unknown key "${key}"${suggestion(key, Object.keys(schema.shape))}`);
    }
    const [key] = issue.path;
    if (key === undefined) return ["it must hold one JSON object"];
    return [
      `${nameOf(String(key))} ${issue.message}, not ${typeof issue.input === "number" ? issue.input : JSON.stringify(issue.input)}`,
    ];
  });
  throw new InputError(where + problems.join("; "), "Correct it; `optbisect --help` lists every option.");
}

function suggestion(typed: string, keys: readonly string[]): string {
  const plain = typed.toLowerCase().replace(/[-_ ]/g, "");
  const [closest] = keys
    .map((key) => ({ key, distance: editDistance(plain, key.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  return closest && closest.distance <= 2 ? ` (did you mean "${closest.key}"?)` : "";
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const [i, letter] of [...from].entries()) {
    const next = [i + 1];
    for (const [j, other] of [...to].entries()) {
      next.push(Math.min((row[j] ?? 0) + Number(letter !== other), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row.at(-1) ?? 0;
}

/** The first thing that is wrong with a stored file, in words. */
export function problemOf({ issues: [issue] }: z.ZodError): string {
  return issue?.path.length ? `"${issue.path.join(".")}": ${issue.message}` : "it must hold one JSON object";
}

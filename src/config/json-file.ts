import { readFileSync, statSync } from "node:fs";
import { InputError, messageOf } from "../model/errors.js";

/** Below the longest string that Node can hold. */
const MOST_MEGABYTES = 500;

/** Reads a JSON file that a user or their tool wrote. `hint` says how to get a sound one. */
export function readJsonFile(path: string, hint: string): unknown {
  const status = statSync(path, { throwIfNoEntry: false });
  if (!status) throw new InputError(`${path} does not exist`, hint);
  if (status.isDirectory()) throw new InputError(`${path} is a folder, not a file`, hint);
  if (status.size > MOST_MEGABYTES * 2 ** 20) {
    throw new InputError(`${path} is larger than the limit of ${MOST_MEGABYTES} MB`, "Keep only what the test needs.");
  }
  const text = new TextDecoder().decode(readFileSync(path));
  try {
    return JSON.parse(text);
  } catch (error) {
    const problem = text.trim() === "" ? "it is empty" : withLineNumber(messageOf(error), text);
    throw new InputError(`${path} is not valid UTF-8 JSON: ${problem}`, hint);
  }
}

function withLineNumber(message: string, text: string): string {
  return message.replace(
    /at position (\d+).*/,
    (_, position: string) => `at line ${text.slice(0, Number(position)).split("\n").length}`,
  );
}

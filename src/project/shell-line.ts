import { resolve } from "node:path";
import type { Env } from "../model/unit.js";
import { shellWords } from "../system/shell.js";

/** A line for the shell, with its pipes and redirections. */
export interface Line {
  text: string;
  directory: string;
}

/** One program with its arguments, as a build ran it. */
export interface RawCommand {
  directory: string;
  words: readonly string[];
  env?: Env;
  /** The file that its step makes, where the build tool says so. */
  output?: string;
  /** The files that its step reads, where the build tool says so. */
  inputs?: readonly string[];
  /** All that its step does. */
  line?: Line;
}

const SEPARATORS = new Set(["&&", "||", ";", "|"]);

/** The commands of a line such as `cd sub && cc -c a.c 2>/dev/null && :`. */
export function simpleCommands(words: readonly string[], startDirectory: string): RawCommand[] {
  const commands: RawCommand[] = [];
  let directory = startDirectory;
  let current: string[] = [];
  let redirected = false;
  for (const word of [...words, ";"]) {
    if (SEPARATORS.has(word)) {
      if (current[0] === "cd") directory = resolve(directory, current.at(-1) ?? ".");
      else if (current.length > 0 && current[0] !== ":") commands.push({ directory, words: current });
      current = [];
    } else if (redirected) {
      redirected = false;
    } else if (/^[\d&]?[<>]/.test(word)) {
      redirected = /^[\d&]?[<>]+$/.test(word);
    } else {
      current.push(word);
    }
  }
  return commands;
}

/** For a build's own steps, which may use any shell syntax. One that cannot be split is no compile or link. */
export function commandsOfLine(line: string, directory: string): RawCommand[] {
  try {
    return simpleCommands(shellWords(line, "a step"), directory);
  } catch {
    return [];
  }
}

const BETWEEN_ANDS = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|&(?!&)(?<!&&)|[^'"\\&])+/gs;

/** Of the parts that `&&` joins, those that change the folder or hold such a command. */
export function lineWith({ text, directory }: Line, isWanted: (command: RawCommand) => boolean): Line {
  const parts = text.match(BETWEEN_ANDS) ?? [];
  const commandsIn = (length: number): RawCommand[] => commandsOfLine(parts.slice(0, length).join("&&"), directory);
  const isKept = (part: string, at: number): boolean =>
    /^\s*cd\s/.test(part) ||
    commandsIn(at + 1)
      .slice(commandsIn(at).length)
      .some(isWanted);
  return { text: parts.filter(isKept).join("&&").trim(), directory };
}

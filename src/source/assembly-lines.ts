import type { Position } from "../model/position.js";

/** For each line of the source, the instructions that assembly with debug information gives it, by their names. */
export function instructionsByLine(assembly: string): (Position & { instructions: string[] })[] {
  const files = new Map<string, string>();
  const lines = new Map<string, Position & { instructions: string[] }>();
  let current: string[] = [];
  for (const text of assembly.split("\n")) {
    const [, number, name] = /^\s*\.file\s+(\d+).*"(.*?)"/.exec(text) ?? [];
    const [, index = "", line] = /^\s*\.loc\s+(\d+)\s+(\d+)/.exec(text) ?? [];
    const [, instruction] = /^\s+([a-z][\w.]*)(\s|$)/.exec(text) ?? [];
    if (number && name) files.set(number, name);
    if (instruction) current.push(instruction);
    if (!line) continue;
    const position = { file: files.get(index) ?? "", line: Number(line) };
    const key = `${position.file}:${line}`;
    const entry = lines.get(key) ?? { ...position, instructions: [] };
    lines.set(key, entry);
    current = entry.instructions;
  }
  return [...lines.values()].filter(({ line, instructions }) => line > 0 && instructions.length > 0);
}

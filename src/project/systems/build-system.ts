import type { Toolchains } from "../../toolchain/toolchains.js";
import { BuildReader } from "../build-reader.js";
import type { RawCommand } from "../shell-line.js";

/** A build tool whose folder says how it links. */
export interface BuildSystem {
  /** A file that marks its build folder. */
  marker: string;
  /** `database` is the compilation database of this build, if it has one. Nothing may be written. */
  read(folder: string, database: string | undefined, toolchains: Toolchains): Promise<BuildReader>;
}

export async function readCommands(commands: readonly RawCommand[], reader: BuildReader): Promise<BuildReader> {
  for (const command of commands) reader.noteDriver(command);
  for (const command of commands) await reader.addCommand(command);
  return reader;
}

export function readerOf(commands: readonly RawCommand[], toolchains: Toolchains): Promise<BuildReader> {
  return readCommands(commands, new BuildReader(toolchains));
}

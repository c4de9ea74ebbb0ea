import type { Language, Option } from "../model/unit.js";
import type { Dialect } from "./dialect.js";

/** What a family of compilers understands. */
export interface Family {
  name: "gcc" | "clang" | "flang" | "ldc" | "other";
  /** Matches what its drivers answer to `--version`. */
  banner: RegExp;
  dialect: Dialect;
  /** Options that make a compile list the files it reads, if the family can. */
  listInputs(file: string, language: Language): Option | undefined;
  /** Added last, to make an object hold machine code. */
  withoutLto: readonly Option[];
  /** Makes debug information name `directory` although the compile ran in `actual`. */
  pretendDirectory?(actual: string, directory: string): Option;
  /** Tells a D compile where a module's source is. */
  moduleFile?(module: string, file: string): Option;
  /** The programs that the driver starts to compile, which can change while it does not. */
  backends?: readonly string[];
}

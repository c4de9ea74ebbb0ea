import type { Option } from "../model/unit.js";

/** The spelling of a driver's command line. Most drivers follow GCC's; D's follow dmd's. */
export interface Dialect {
  /** Whether the next word is this option's value. */
  takesValue(word: string): boolean;
  /** The path, if this option names the output. */
  outputOf(option: Option): string | undefined;
  output(path: string): Option;
  /** The name that a link gives its program when no option names one. */
  defaultProgram(firstInput: string): string;
  /** Whether the option is left out of a replay: it writes a file beside the output, or only affects messages. */
  isDropped(option: Option): boolean;
  /** Whether it makes errors of warnings. Such an option is dropped, unless the build itself is what is tested. */
  isStrict(option: Option): boolean;
  /** Whether the option means something only to the linker. */
  isForLinker(option: Option): boolean;
  /** Whether a compile option belongs on an inferred link line too. */
  reachesLink(option: Option): boolean;
  /** The words that the option hands to the linker, if it names files or passes words on. */
  linkerWords(option: Option): readonly string[];
  /** Whether the driver hands those words on without reading them. */
  passesOn(option: Option): boolean;
  /** The option that hands one word to the linker. */
  toLinker(word: string): Option;
  /** The same, where the driver must not read the word itself. */
  pastDriver(word: string): Option;
}

export function groupOptions(words: readonly string[], dialect: Dialect): Option[] {
  const options: Option[] = [];
  for (let at = 0; at < words.length;) {
    const length = dialect.takesValue(words[at] ?? "") ? 2 : 1;
    options.push(words.slice(at, at + length));
    at += length;
  }
  return options;
}

/** The option as one string, to compare and to match. */
export function spelling(option: Option): string {
  return option.length === 1 ? (option[0] ?? "") : option.join(" ");
}

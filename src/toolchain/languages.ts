import { extname } from "node:path";
import type { Language, Option } from "../model/unit.js";
import { spelling } from "./dialect.js";

const BY_EXTENSION: readonly [RegExp, Language][] = [
  [/^\.(c|i|m)$/, "c"],
  [/^\.(C|cc|cp|cpp|CPP|cxx|c\+\+|ii|mm|cppm|ixx|ccm|cxxm|c\+\+m|mpp)$/, "c++"],
  [/^\.(f|for|ftn|fpp|f77|f90|f95|f03|f08|f18|cuf)$/i, "fortran"],
  [/^\.d$/, "d"],
  [/^\.(s|sx|asm|nasm)$/i, "assembly"],
  [/^\.(cu|hip|adb|ll)$/, "other"],
];

const BY_OPTION: readonly [RegExp, Language | undefined][] = [
  [/-header$/, undefined],
  [/^(objective-)?c\+\+/, "c++"],
  [/^(objective-)?c(pp-output)?$/, "c"],
  [/^f(77|95)/, "fortran"],
  [/^d$/, "d"],
  [/^assembler/, "assembly"],
  [/./, "other"],
];

/** The value of an `-x` option. Intel's `-xHost` and its like name a processor instead. */
export function forcedLanguage(option: Option): string | undefined {
  return /^-x(?: |(?=c$|c\+\+|c-|f\d|d$|assembler|none$))(.+)$/.exec(spelling(option))?.[1];
}

/** Nothing for a header, an object or any other file that does not compile to an object. */
export function languageOf(file: string, forced = "none"): Language | undefined {
  const [table, text] = forced === "none" ? [BY_EXTENSION, extname(file)] : [BY_OPTION, forced];
  return table.find(([pattern]) => pattern.test(text))?.[1];
}

export function isLinkerInput(file: string): boolean {
  return /\.(o|obj|os|lo|a|so(\.[\d.]+)?)$/.test(file);
}

export const isHeader = (file: string): boolean => /\.(h|hh|hpp|hxx|h\+\+|inc|inl|ipp|tcc|di)$/i.test(file);

/** Tells a compile that its C or C++ source has been preprocessed. */
export const asPreprocessed = (language: Language): Option => [
  "-x",
  language === "c" ? "cpp-output" : "c++-cpp-output",
];

export const isSourceOrHeader = (path: string): boolean => languageOf(path) !== undefined || isHeader(path);

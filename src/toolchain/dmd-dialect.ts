import { parse } from "node:path";
import { type Dialect, spelling } from "./dialect.js";

const SIDE_OUTPUTS =
  /^--?(od.*|o[pq]|(make)?deps(=.*)?|[DHX]|[DHX][df].*|HC.*|mixin=.*|cache.*|output-(bc|ll|s|mlir)|cleanup-obj|vcg-ast|ftime-trace.*|fsave-optimization-record.*|map|v|w|de|enable-color.*|color.*)$/s;

export const dmdDialect: Dialect = {
  takesValue: (word) => /^--?(of|od|I|J|L|P|Xcc|[DHX][df]|mv|mcpu|mattr|mtriple|march)$/.test(word),
  outputOf: (option) => /^--?of[= ]?(.+)$/s.exec(spelling(option))?.[1],
  output: (path) => [`-of=${path}`],
  defaultProgram: (firstInput) => parse(firstInput).name,
  isDropped: (option) => SIDE_OUTPUTS.test(spelling(option)),
  isStrict: (option) => /^--?(w|de)$/.test(spelling(option)),
  isForLinker: (option) => /^--?(L|Xcc|shared$|lib$|link-|linker=|defaultlib|static$)/.test(spelling(option)),
  reachesLink: (option) =>
    /^--?(O|f|m(32|64|triple|arch|cpu)|betterC$|conf=|gcc=|relocation-model)/.test(spelling(option)),
  linkerWords: (option) => {
    const [, passed, file] = /^(?:--?L[= ]?(.+)|([^-].*))$/s.exec(spelling(option)) ?? [];
    return [passed ?? file ?? []].flat();
  },
  passesOn: (option) => /^--?L/.test(spelling(option)),
  toLinker: (word) => [`-L=${word}`],
  pastDriver: (word) => [`-L=${word}`],
};

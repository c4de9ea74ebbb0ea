// Reads what ncdump and h5dump print of a NetCDF or HDF5 file, a line at a time. Attributes are left out.

export interface DumpSink {
  /** Its values follow. `shape` has the slowest dimension first. */
  variable(name: string, shape: readonly number[]): void;
  /** Each is a number, or else text. */
  values(words: readonly string[]): void;
  /** The tool rounds these values, so that two that differ could look equal. */
  loses(what: string): void;
}

export type DumpReader = (line: string) => void;

const WORD = /"(?:\\.|[^"\\])*"|[^\s,;{}()[\]]+/g;
const NAME = String.raw`(?:\\.|[^\s\\(),;:=])+`;
const [DIMENSION, DECLARATION, ASSIGNMENT] = [
  String.raw`^\s*(${NAME}) = (?:UNLIMITED ; // \()?(\d+)`,
  String.raw`^\s*${NAME} (${NAME})(?:\((.*)\))? ;$`,
  String.raw`^\s*(${NAME}) =(.*)$`,
].map((pattern) => new RegExp(pattern)) as [RegExp, RegExp, RegExp];

const unescaped = (name: string): string => name.replace(/\\(.)/g, "$1");

/** For `ncdump`. */
export function cdlReader(sink: DumpSink): DumpReader {
  const groups = [{ name: "", dimensions: new Map<string, number>() }];
  const shapes = new Map<string, number[]>();
  let section = "";
  const pathOf = (name: string): string => [...groups.slice(1).map((group) => group.name), unescaped(name)].join("/");
  const lengthOf = (name: string): number =>
    groups.findLast(({ dimensions }) => dimensions.has(name))?.dimensions.get(name) ?? NaN;
  return (line) => {
    const [, heading, group] = /^\s*(?:(types|dimensions|variables|data):|group: (.*) \{)$/.exec(line) ?? [];
    if (heading) section = heading;
    else if (group) groups.push({ name: unescaped(group), dimensions: new Map() });
    else if (/^\s*\} \/\/ group /.test(line)) groups.pop();
    else if (section === "dimensions") {
      const [, name, length] = DIMENSION.exec(line) ?? [];
      if (name) groups.at(-1)?.dimensions.set(name, Number(length));
    } else if (section === "variables") {
      const [, name, dimensions] = DECLARATION.exec(line) ?? [];
      if (name) shapes.set(pathOf(name), dimensions?.split(", ").map(lengthOf) ?? []);
    } else if (section === "data") {
      const [, name, rest = line] = (/^\s*"/.test(line) ? undefined : ASSIGNMENT.exec(line)) ?? [];
      if (name) sink.variable(pathOf(name), shapes.get(pathOf(name)) ?? []);
      const words = rest.match(WORD);
      if (words) sink.values(words);
    }
  };
}

const isWiderThanDouble = (line: string): boolean =>
  /\bH5T_\w*LDOUBLE/.test(line) || Number(/(\d+)-bit .*floating-point/.exec(line)?.[1]) > 64;

/** For `h5dump -A 0 -y -e`, which ends each block at the indentation of its start. */
export function ddlReader(sink: DumpSink): DumpReader {
  const open: { name: string; end: string }[] = [];
  let shape: number[] = [];
  let dataEnd: string | undefined;
  const path = (): string => open.flatMap(({ name }) => (name === "/" ? [] : name)).join("/");
  return (line) => {
    if (line === dataEnd) dataEnd = undefined;
    else if (dataEnd !== undefined) sink.values(line.match(WORD) ?? []);
    else if (line === open.at(-1)?.end) open.pop();
    else if (isWiderThanDouble(line)) sink.loses(`${path()}, whose type is wider than a double`);
    else {
      const [, indent = "", keyword, rest = ""] = /^( *)(GROUP|DATASET|DATASPACE|DATA) +(.*)$/.exec(line) ?? [];
      if (keyword === "DATASPACE") shape = /\( (.*?) \)/.exec(rest)?.[1]?.split(", ").map(Number) ?? [];
      else if (keyword === "DATA") {
        dataEnd = `${indent}}`;
        sink.variable(path(), shape);
      } else if (keyword && rest.endsWith("{")) open.push({ name: rest.slice(1, -3), end: `${indent}}` });
    }
  };
}

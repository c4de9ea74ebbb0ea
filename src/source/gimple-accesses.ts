// Reads from GCC's dumps what each hook of -fsanitize=thread stands before. The tree dump shows through which name an
// access goes, and the dump of the expansion shows its type as GCC's own alias analysis sees it.

import { remember, unique } from "../model/collections.js";
import type { Position } from "../model/position.js";
import { type AccessSite, type AccessSites, type AccessType, type Base, HOOK } from "./access-site.js";

const LOCATION = /\[(?:(.*?):)?(\d+):(\d+)(?: discrim \d+)?\] /;
const EVERY_LOCATION = /\[(?:[^[\]]*:)?\d+:\d+(?: discrim \d+)?\] /g;
const SSA_NAME = /^([\w.$]*)_\d+(\(D\))?(?:\(ab\))?$/;
const NAME = String.raw`[\w.$]+(?:\(D\))?`;
const EXPANSION = ";; Generating RTL for gimple basic block";

/** The dumps do not say which members of a struct are `restrict`. */
export function gimpleAccesses(
  dumps: string,
  isFortran: boolean,
  restrictedMembers: readonly string[] = [],
): AccessSites {
  const [trees, expansions] = [new Map<string, string>(), new Map<string, string>()];
  for (const part of dumps.split(/^(?=;; Function )/m)) {
    const symbol = /^;; Function .* \(\*?(\S+), funcdef_no=/.exec(part)?.[1];
    if (symbol) (part.includes(EXPANSION) ? expansions : trees).set(symbol, part);
  }
  const known = new Map<string, AccessSite[] | undefined>();
  return (symbol) =>
    remember(known, symbol, () => {
      const tree = trees.get(symbol);
      return tree === undefined
        ? undefined
        : new Body(tree, isFortran, restrictedMembers).sites(expansions.get(symbol));
    });
}

class Body {
  private readonly lines: string[];
  /** By name, the type. */
  private readonly parameters: Map<string, string>;
  private readonly locals: Map<string, string>;
  private readonly definitions: Map<string, string>;

  constructor(
    dump: string,
    private readonly isFortran: boolean,
    private readonly restrictedMembers: readonly string[],
  ) {
    const [, header = "", declarations = "", code = ""] = /^(.*)\n\{\n([^]*?)^ {2}<bb ([^]*)/m.exec(dump) ?? [];
    const typed = (text: string): [string, string] => {
      const [, type = "", name = ""] = /^\s*(.*) ([\w.$]+)/.exec(text.replace(/ = .*| \[value-expr.*/, "")) ?? [];
      return [name, type];
    };
    this.parameters = new Map(lastList(header).map(typed));
    this.locals = new Map(declarations.split("\n").map((line) => typed(line.replace(/(\[[\d:]*\])*;$/, ""))));
    this.lines = code.split("\n");
    const assignments = code.replace(EVERY_LOCATION, "").matchAll(/^ +(?:# )?([\w.$]*_\d+) =(?:\{v\})? (.*?);?$/gm);
    this.definitions = new Map([...assignments].map(([, name = "", value = ""]) => [name, value]));
  }

  sites(expansion?: string): AccessSite[] {
    const sites = this.lines.flatMap((line, at): AccessSite[] => {
      const [, hook] = HOOK.exec(line) ?? [];
      if (!hook) return [];
      const address = /__tsan_\w+ \((.*?)(?:, [^,]*)?\);/.exec(line.replace(EVERY_LOCATION, ""))?.[1] ?? "";
      return [{ hook, at: positionOf(line) ?? positionOf(this.lines[at + 1] ?? ""), base: this.baseOf(address) }];
    });
    const types = this.typesIn(expansion ?? "");
    return types.length === sites.length ? sites.map((site, at) => ({ ...site, type: types[at] })) : sites;
  }

  private baseOf(pointer: string): Base | undefined {
    const bases = this.basesOf(pointer, new Set());
    return unique(bases.map((base) => JSON.stringify(base))).length === 1 ? bases[0] : undefined;
  }

  /** One for each way in which the pointer can get its value. */
  private basesOf(pointer: string, seen: Set<string>): (Base | undefined)[] {
    if (pointer.startsWith("&")) return this.basesOfReference(pointer.slice(1), seen);
    if (pointer === "0B" || seen.has(pointer)) return [];
    seen.add(pointer);
    const [, variable = "", isInitial] = SSA_NAME.exec(pointer) ?? [];
    if (isInitial) return [this.parameter(variable)];
    const value = this.definitions.get(pointer) ?? "";
    const [, choices] = /^PHI <(.*)>$/.exec(value) ?? [];
    if (choices) return choices.split(", ").flatMap((each) => this.basesOf(each.replace(/\(\d+\)$/, ""), seen));
    const [, source = ""] = /^(\S+)(?: \+ \S+)?$/.exec(value) ?? [];
    if (value.startsWith("&")) return this.basesOf(value.replace(/ \+ [\w.]+$/, ""), seen);
    if (this.isRegister(source)) return this.basesOf(source, seen);
    if (!this.isFortran) return [this.restrictedMember(value)];
    return !/\) *\[|\w \(/.test(value) ? this.basesOfLoaded(value, seen) : [undefined];
  }

  /** A member of an argument can be `restrict` too, and counts while the function leaves it as it is. */
  private restrictedMember(reference: string): Base | undefined {
    const [, variable = "", member] = /^(\w+?)(?:_\d+\(D\))?((?:\.|->)\w+)$/.exec(reference) ?? [];
    const isKept = (): boolean =>
      !this.lines.some((line) => line.replace(EVERY_LOCATION, "").includes(` ${reference} = `));
    return member &&
      this.parameters.has(variable) &&
      this.restrictedMembers.includes(member.replace(/\W+/, "")) &&
      isKept()
      ? { name: variable + member, kind: "restricted" }
      : undefined;
  }

  /** Fortran cannot point to an argument that is no TARGET, so a pointer from memory never leads into another's. */
  private basesOfLoaded(reference: string, seen: Set<string>): (Base | undefined)[] {
    const [, variable = "", member] = /^(\w+)_\d+\(D\)->(data|_data(?:\.data)?)$/.exec(reference) ?? [];
    const isOwnData = member && /^struct (array|__class)/.test(this.parameters.get(variable) ?? "");
    return this.basesOfReference(reference, seen).map((base) =>
      base?.kind === "restricted" && !isOwnData ? { ...base, kind: "argument" } : base,
    );
  }

  private basesOfReference(reference: string, seen: Set<string>): (Base | undefined)[] {
    const inner = reference.replace(/^([A-Z_]+(_EXPR|_REF) <)+/, "");
    const pattern = inner.startsWith("MEM") ? String.raw`^MEM.*?[*&](?: [\w{}-]+)*\)&?(${NAME})` : `^[(*]*(${NAME})`;
    const [, name = ""] = new RegExp(pattern).exec(inner) ?? [];
    if (this.isRegister(name)) return this.basesOf(name, seen);
    const variable = name.replace(/\.[a-z_].*/i, "");
    const isLocal = this.parameters.has(variable) || /^(?!static)/.test(this.locals.get(variable) ?? "static");
    // A COMMON block is a struct to the compiler.
    const [, member] = (this.isFortran && /\.(?!data$)(\w+)$/.exec(name)) || [];
    return [
      isLocal || !/^[a-z_]\w*$/i.test(variable)
        ? undefined
        : { name: member ? `${member} of ${variable}` : variable, kind: "global" },
    ];
  }

  private isRegister(name: string): boolean {
    return this.definitions.has(name) || SSA_NAME.exec(name)?.[2] !== undefined;
  }

  private parameter(name: string): Base | undefined {
    if (name.startsWith("CHAIN.")) return { name: "a variable of its host", kind: "argument" };
    const type = this.parameters.get(name);
    // The compiler passes those of its own, such as a function's result, as it sees fit.
    if (type === undefined || name.startsWith(".") || (this.isFortran && name.startsWith("_"))) return undefined;
    return { name, kind: /\brestrict$/.test(type) ? "restricted" : "argument" };
  }

  /** One for each hook. */
  private typesIn(expansion: string): (AccessType | undefined)[] {
    const statements = (expansion.split(";; Full RTL generated")[0] ?? "").split(/^;; /m);
    const isHook = (text: string): boolean => HOOK.test(text.split("\n", 1)[0] ?? "");
    return statements.flatMap((statement, at) => {
      if (!isHook(statement)) return [];
      const [, kind, size] = /__tsan_(read|write)(\d+) /.exec(statement) ?? [];
      const access = statements.slice(at + 1, at + 3).find((each) => !isHook(each));
      return [size && access ? this.typeOf(access, kind === "write", size) : undefined];
    });
  }

  /** Only of a scalar, since GCC lets an aggregate alias all its members. */
  private typeOf(statement: string, writes: boolean, size: string): AccessType | undefined {
    const [, left = "", right = ""] = /^(.*?) = (.*);/.exec(statement) ?? [];
    const [reference, value] = writes ? [left, right] : [right, left];
    if (!this.isRegister(value) && !/^(-?\d|&)/.test(value)) return undefined;
    const plain = (text: string): string => text.replace(/(?<=\w)D\.\d+/g, "");
    const memory = new RegExp(
      String.raw`\(mem((?:/\w)*):(\w+) (?:(?!\(mem)[^])*?\) \[(\d+) (.*?)\+-?\d+ S${size} A\d+\]`,
      "g",
    );
    const [, flags = "", mode = "", aliasSet = "0", expression = ""] =
      [...statement.matchAll(memory)].find((found) => plain(found[4] ?? "") === reference) ?? [];
    const name = this.locals.get(value) ?? this.locals.get(SSA_NAME.exec(value)?.[1] ?? "");
    // `/j` marks a member of a union. GCC lets void * stand for any pointer.
    const isUniversal =
      aliasSet === "0" || flags.includes("j") || /^V|C$|^BLK/.test(mode) || /\bvoid \*+$/.test(name ?? "");
    if (isUniversal) return undefined;
    const field = /[.>](\w+D\.\d+)(?:\[[^[\]]*\])*$/.exec(expression)?.[1];
    return { aliasSet: Number(aliasSet), mode, field, name, isBare: !field && /^(\*|MEM)/.test(reference) };
  }
}

function positionOf(line: string): Position | undefined {
  const [, file, row, column] = LOCATION.exec(line) ?? [];
  return file ? { file, line: Number(row), ...(Number(column) > 0 && { column: Number(column) }) } : undefined;
}

/** The items in the brackets that end the text. */
function lastList(text: string): string[] {
  const items = [""];
  for (let at = text.lastIndexOf(")") - 1, depth = 0; at >= 0 && (depth > 0 || text[at] !== "("); at--) {
    const character = text.charAt(at);
    depth += Number(character === ")") - Number(character === "(");
    if (character === "," && depth === 0) items.unshift("");
    else items[0] = character + items[0];
  }
  return items;
}

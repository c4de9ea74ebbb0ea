// Line edits on LLVM's text IR. LLVM has no switch that keeps one function from relying on the inside of another, but
// it never relies on a weak one.

const NAME = String.raw`@([-\w$.]+|"[^"]*")`;
const FUNCTION = new RegExp(String.raw`^define (\w+)?.*?${NAME}\(`);
const INTERNAL_VARIABLE = new RegExp(String.raw`^${NAME} = internal (?!.*\b(?:alias|ifunc) )`);
const OTHER_LINKAGE = /^(private|available_externally|linkonce|weak|appending)/;

export interface WeakenedIr {
  text: string;
  /** The symbols that were local, and those that were strong. */
  internal: Set<string>;
  external: Set<string>;
}

export function weakenDefinitions(ir: string, noInline: boolean): WeakenedIr {
  const [internal, external] = [new Set<string>(), new Set<string>()];
  const alwaysInline = new Set([...ir.matchAll(/^attributes (#\d+) = .*\balwaysinline\b/gm)].map(([, group]) => group));
  const edit = (line: string): string => {
    const [, variable] = INTERNAL_VARIABLE.exec(line) ?? [];
    const [head, linkage = "", defined] = FUNCTION.exec(line) ?? [];
    const written = variable ?? defined;
    if (written === undefined || linkage === "available_externally") return line;
    const name = unquoted(written);
    if (head && noInline) line = withNoInline(line, head.length, alwaysInline);
    if (head && linkage !== "internal") {
      if (OTHER_LINKAGE.test(linkage)) return line;
      external.add(name);
      return line.replace("define ", "define weak_odr ");
    }
    // What the compiler has made up follows the function that uses it, and need not be shared.
    if (/^\d|^\./.test(name) || (head && name.includes(".")) || / comdat\b/.test(line)) return line;
    internal.add(name);
    return line.replace(/(^define| =) internal /, "$1 weak_odr hidden ");
  };
  return { text: ir.replace(/^(define |@).*/gm, edit), internal, external };
}

function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const escaped = name.slice(1, -1).replace(/^\\01/, "");
  return Buffer.from(
    escaped.replace(/\\(\w\w)/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))),
    "latin1",
  ).toString();
}

/** Where a definition's attributes start. `from` is just inside its list of parameters. */
function pastParameters(line: string, from: number): number {
  let depth = 1;
  for (const { 0: token, index } of line.slice(from).matchAll(/"[^"]*"|[()]/g)) {
    depth += Number(token === "(") - Number(token === ")");
    if (depth > 0) continue;
    const end = from + index + 1;
    return end + (/^( (local_)?unnamed_addr)?( addrspace\(\d+\))?/.exec(line.slice(end))?.[0].length ?? 0);
  }
  return line.length;
}

function withNoInline(line: string, from: number, alwaysInline: ReadonlySet<string | undefined>): string {
  const at = pastParameters(line, from);
  return alwaysInline.has(/#\d+/.exec(line.slice(at))?.[0]) ? line : `${line.slice(0, at)} noinline${line.slice(at)}`;
}

/** What the compile has found out about a function, and what does not go with `optnone`. Quoted text stays. */
const INFERRED =
  /("[^"]*")| (?:(?:memory|captures|range|nofpclass)\((?:[^()])*\)|initializes\((?:\([^()]*\)|[^()])*\)|(?:read(?:none|only)|writeonly|argmemonly|inaccessiblemem\w*|nocapture|returned|nofree|nosync|norecurse|willreturn|speculatable|alwaysinline|inlinehint|noinline|optnone|optsize|minsize|optdebug)(?![\w.]))/g;

export const functionsDefinedIn = (ir: string): string[] =>
  [...ir.matchAll(new RegExp(FUNCTION, "gm"))].flatMap(([, linkage, name = ""]) =>
    linkage === "available_externally" ? [] : unquoted(name),
  );

/** The link's optimiser then leaves these functions alone, and knows no more of them than their callers have said. */
export function withOpaqueFunctions(ir: string, symbols: ReadonlySet<string>): string {
  const groups = new Map(
    [...ir.matchAll(/^attributes (#\d+) = \{(.*) \}$/gm)].map(([, group, words]) => [group, words]),
  );
  const edit = (line: string): string => {
    const [head = "", , name] = FUNCTION.exec(line) ?? [];
    if (name === undefined || !symbols.has(unquoted(name))) return line;
    const at = pastParameters(line, head.length);
    const rest = line.slice(at).replace(/^ (#\d+)/, (_, group: string) => groups.get(group) ?? "");
    return `${line.slice(0, at).replace(INFERRED, "$1")} noinline optnone${rest.replace(INFERRED, "$1")}`;
  };
  // A line that starts with ^ is of ThinLTO's summary, which the compile makes anew.
  return ir.replace(/^\^.*\n?/gm, "").replace(/^define .*/gm, edit);
}

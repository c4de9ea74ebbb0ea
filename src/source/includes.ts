const DIRECTIVE = /^[ \t]*#[ \t]*(?:include|include_next|import|embed)\b[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)?/gm;
const FORTRAN_LINE = /^(?:[ \t]*!\$|[c*]\$)?[ \t]*include[ \t]*(?:"([^"\n]+)"|'([^'\n]+)')/gim;

/** The files that a source names, in every branch. Nothing if a macro computes a name. */
export function includedNames(source: string): string[] | undefined {
  const names = [...source.matchAll(DIRECTIVE), ...source.matchAll(FORTRAN_LINE)].map((match) => match[1] ?? match[2]);
  return names.every((name) => name !== undefined) ? names : undefined;
}

/** Replaces each Fortran `INCLUDE` line by what `read` gives for its name. */
export function expandFortranIncludes(source: string, read: (name: string) => string): string {
  return source.replace(FORTRAN_LINE, (_, double?: string, single?: string) => `${read(double ?? single ?? "")}\n!`);
}

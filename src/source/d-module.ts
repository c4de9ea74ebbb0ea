/** The name in a D source's module declaration, if it has one. */
export function declaredModule(source: string): string | undefined {
  const code = source.replace(/\/\/.*|\/\*[^]*?\*\/|\/\+[^]*?\+\/|"(?:\\.|[^"\\])*"/g, " ");
  return /^[^;{]*?\bmodule\s+([^;]+);/.exec(code)?.[1]?.replace(/\s/g, "");
}

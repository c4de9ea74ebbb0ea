/** The prerequisites in a dependency file, as `-MD` writes it. */
export function prerequisites(text: string): string[] {
  return text
    .replace(/\\\r?\n/g, " ")
    .split("\n")
    .flatMap((rule) => {
      const colon = rule.search(/:(\s|$)/);
      return colon < 0 ? [] : (rule.slice(colon + 1).match(/(?:\\[ \t#]|\S)+/g) ?? []);
    })
    .map((word) => word.replace(/\\([ \t#:])/g, "$1").replaceAll("$$", "$"));
}

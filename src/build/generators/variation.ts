// A generator may write a clock or a serial number. Each mix would then seem to change its output.

/** `text` with each line as in `first` in which two runs of one program differ. Nothing if lines cannot be matched. */
export function withoutVariation(text: string, first: string, second: string): string | undefined {
  if (first === second) return text;
  const [own = [], a = [], b = []] = [text, first, second].map((each) => each.split("\n"));
  if (a.length !== b.length || first.includes("\0")) return undefined;
  // The mix may have added or lost lines, above or below.
  const shift = own.length - a.length;
  const shapeOf = (line = ""): string => line.replace(/\w+/g, "");
  for (const [at, line] of a.entries()) {
    if (line === b[at]) continue;
    const place = [at, at + shift].find((each) => each in own && shapeOf(own[each]) === shapeOf(line));
    if (place !== undefined) own[place] = line;
  }
  return own.join("\n");
}

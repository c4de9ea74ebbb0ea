import { styleText } from "node:util";

export type Style = "bold" | "dim" | "green" | "red";

/** Node's own test heeds NO_COLOR, FORCE_COLOR and TERM. */
export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}

export function painter(stream: NodeJS.WriteStream): (style: Style, text: string) => string {
  return (style, text) => (hasColour(stream) ? styleText(style, text, { stream }) : text);
}

import type { SourceForm } from "./fortran-statements.js";
import { type ProgramUnit, programUnits } from "./program-units.js";

/** A top-level program unit, with the comments before it. */
export interface Piece {
  /** The unit's name, with a number if an earlier piece has it too. */
  name: string;
  /** Several only if they share a line. */
  units: ProgramUnit[];
  /** Its lines, counted from 0, without `end`. */
  start: number;
  end: number;
}

export const linesOf = (source: string): string[] => source.split(/(?<=\n)/);

/** Each line of the source is in exactly one piece, unless there is no unit at all. */
export function piecesOf(source: string, form: SourceForm): Piece[] {
  const lines = linesOf(source);
  const pieces: Piece[] = [];
  const copies = new Map<string, number>();
  for (const unit of programUnits(source, form)) {
    const previous = pieces.at(-1);
    const previousEnd = previous?.units.at(-1)?.lastLine ?? 0;
    if (previous && previousEnd === unit.firstLine) {
      previous.units.push(unit);
      continue;
    }
    // An #endif between two units closes what the first one stands in.
    const closing = lines.slice(previousEnd, unit.firstLine - 1).findLastIndex((line) => /^\s*#\s*endif/.test(line));
    if (previous) previous.end = previousEnd + closing + 1;
    const copy = (copies.get(unit.name) ?? 0) + 1;
    copies.set(unit.name, copy);
    pieces.push({
      name: copy > 1 ? `${unit.name}-${copy}` : unit.name,
      units: [unit],
      start: previous?.end ?? 0,
      end: lines.length,
    });
  }
  return pieces;
}

/** The source with the other pieces' lines empty. Directives stay, so macros, conditions and line numbers are as they were. */
export function isolatedPiece(source: string, pieces: readonly Piece[], kept: Piece): string {
  const lines = linesOf(source);
  let continues = false;
  const emptied = (line: string, at: number, { units }: Piece): string => {
    const inUnit = units.some(({ firstLine, lastLine }) => firstLine <= at + 1 && at < lastLine);
    const stays = continues || (/^(?! {5}#)\s*#/.test(line) && !(inUnit && /^\s*#\s*include/.test(line)));
    continues = stays && /\\\r?\n$/.test(line);
    return stays ? line : "\n";
  };
  return pieces
    .flatMap((piece) =>
      lines
        .slice(piece.start, piece.end)
        .map((line, at) => (piece === kept ? line : emptied(line, piece.start + at, piece))),
    )
    .join("");
}

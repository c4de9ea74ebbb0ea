import { basename, resolve } from "node:path";
import { allEnded, groupBy, unique } from "../model/collections.js";
import type { Position } from "../model/position.js";
import type { Unit } from "../model/unit.js";
import { OF_THE_SYSTEM } from "../project/tree.js";
import type { Session } from "../session/session.js";
import { isFile } from "../store/file-hashes.js";

const OF_A_COMPILER =
  /\/(include\/(c\+\+|d)|lib\/(gcc|clang)|sysroot|libsanitizer|compiler-rt|libphobos|libgfortran)\//;

/** The user's sources and headers. A tool names one as the compile spelt it, or by the end of its path, or as a copy. */
export class OwnFiles {
  private readonly byName: Map<string, string[]>;

  /** Of equal names, the earlier wins. */
  private constructor(paths: readonly string[]) {
    this.byName = groupBy(unique(paths), (path) => basename(path));
  }

  /** `nearest` are the units whose headers are likeliest to be meant. */
  static async of({ builder, scope }: Session, nearest: readonly Unit[]): Promise<OwnFiles> {
    const objects = await allEnded(nearest.map((unit) => builder.compiler.object(unit, "good")));
    const headers = objects
      .flatMap((object) => object.inputs().map(([path]) => path))
      .filter((path) => !isForeign(path));
    const sourcesOf = (units: readonly Unit[]): string[] =>
      units.flatMap(({ source, sourceWords, directory }) => [
        source,
        ...sourceWords.slice(1).map((word) => resolve(directory, word)),
      ]);
    return new OwnFiles([...sourcesOf(nearest), ...headers, ...sourcesOf(scope.graph.units)]);
  }

  /** With its absolute path. Nothing for a file of the system or the compiler. */
  find<T extends Position>(position: T): T | undefined {
    const tail = `/${position.file.replace(/^(\.{0,2}\/)+/, "")}`;
    const named = this.byName.get(basename(position.file)) ?? [];
    const file =
      named.find((path) => path.endsWith(tail)) ??
      (isForeign(position.file) ? undefined : (named[0] ?? [resolve("/", position.file)].find(isFile)));
    return file === undefined ? undefined : { ...position, file };
  }

  /** The innermost of a stack's positions that is the user's. */
  first(positions: readonly (Position | undefined)[]): Position | undefined {
    return positions.map((position) => position && this.find(position)).find(Boolean);
  }
}

const isForeign = (path: string): boolean => OF_THE_SYSTEM.test(path) || OF_A_COMPILER.test(path);

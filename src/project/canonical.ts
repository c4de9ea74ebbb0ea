import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { remember } from "../model/collections.js";

/** Gives each file one name, although builds reach it through links to folders. */
export class PathNames {
  private readonly folders = new Map<string, string>();

  folder(path: string): string {
    return remember(this.folders, path, () =>
      existsSync(path) ? realpathSync(path) : join(this.folder(dirname(path)), basename(path)),
    );
  }

  /** A link to a file keeps its own name. The file need not exist. */
  file(directory: string, path: string): string {
    const absolute = resolve(directory, path);
    return join(this.folder(dirname(absolute)), basename(absolute));
  }
}

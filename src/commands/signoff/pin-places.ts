// A pin names its file from the folder in which optbisect ran. A later run may start elsewhere, or use another build folder.
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { isInside, shownPath } from "../../model/paths.js";
import type { Pin } from "../../model/pin.js";
import { type BuildLayout, layoutOfBuild } from "../../project/build-layout.js";
import type { Project } from "../../project/project.js";
import { isFile } from "../../store/file-hashes.js";

export class PinPlaces {
  private readonly layout: BuildLayout;
  private readonly sources: ReadonlySet<string>;
  /** As the pins files have them. */
  private readonly spellings = new Map<string, string>();

  constructor(
    project: Project,
    private readonly cwd: string,
  ) {
    this.layout = layoutOfBuild(project);
    this.sources = new Set(project.units.map(({ source }) => source));
  }

  /** The pins of a file, with their paths from the current folder. */
  fromHere(pins: readonly Pin[], pinsFile = "."): Pin[] {
    const folders = [this.cwd, dirname(resolve(pinsFile)), this.layout.sources, this.layout.build];
    return pins.map((pin) => {
      if (pin.file === undefined) return pin;
      const given = pin.file;
      const paths = folders.map((folder) => resolve(folder, given));
      const path = paths.find((each) => this.sources.has(each)) ?? this.movedSource(given) ?? paths.find(isFile);
      if (path === undefined || path === paths[0]) return pin;
      const file = shownPath(path, this.cwd);
      this.spellings.set(file, given);
      return { ...pin, file };
    });
  }

  asGiven(pin: Pin): Pin {
    return pin.file === undefined ? pin : { ...pin, file: this.spellings.get(pin.file) ?? pin.file };
  }

  /** Of a generated source in another build folder, or of an absolute path in another checkout. */
  private movedSource(file: string): string | undefined {
    const { sources, build } = this.layout;
    const endsAlike = (source: string, folder: string): boolean =>
      isInside(source, folder) && file.endsWith(`/${relative(folder, source)}`);
    return [...this.sources]
      .filter(
        (source) => (build !== sources && endsAlike(source, build)) || (isAbsolute(file) && endsAlike(source, sources)),
      )
      .sort((a, b) => b.length - a.length)[0];
  }
}

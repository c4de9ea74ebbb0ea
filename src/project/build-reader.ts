import { basename, resolve } from "node:path";
import { InputError } from "../model/errors.js";
import type { Option } from "../model/unit.js";
import { withAbsolutePaths } from "../toolchain/absolute-paths.js";
import { spelling } from "../toolchain/dialect.js";
import { isLinkerInput, languageOf } from "../toolchain/languages.js";
import type { Toolchains } from "../toolchain/toolchains.js";
import { PathNames } from "./canonical.js";
import type { DatabaseEntry } from "./database.js";
import { type DriverCommand, hasOption, isSource, parseDriverCommand } from "./driver-command.js";
import { InvocationReader } from "./invocation.js";
import type { Project } from "./project.js";
import type { RawCommand } from "./shell-line.js";
import { defaultObject, isForLink, UnitList } from "./units.js";

const HEADER = /\.(h|hh|hpp|hxx|h\+\+|inc|inl|ipp|tcc|di)$/i;
const MAKES_NO_OBJECT = /^(-E|-S|-fsyntax-only|--?o-|--precompile|-cc1|-fc1)$/;

/** Turns a build's commands into a project. */
export class BuildReader {
  private readonly paths = new PathNames();
  private readonly invocations = new InvocationReader();
  private readonly unitList = new UnitList(this.paths);
  private readonly linkHints = new Map<string, Option>();

  constructor(private readonly toolchains: Toolchains) {}

  /** Entries that make no object are passed over: headers, links and generators. */
  async addEntry({ file, output, commands }: DatabaseEntry): Promise<void> {
    const forced = commands.some(({ words }) => words.some((word) => word.startsWith("-x")));
    const named = languageOf(file) !== undefined;
    if (!named && (!forced || isLinkerInput(file) || HEADER.test(file))) return;

    const isFile = (directory: string) => (word: string) =>
      basename(word) === basename(file) && this.paths.file(directory, word) === this.paths.file("/", file);
    const raw = commands.find(({ directory, words }) => words.some(isFile(directory))) ?? commands[0];
    if (!raw) return;
    const command = await this.parse(raw, isFile(raw.directory));
    if (hasOption(command, MAKES_NO_OBJECT) || /\.[gp]ch$/.test(command.output ?? "")) return;
    const source =
      command.sources.find(({ word }) => isFile(raw.directory)(word)) ??
      (command.sources.length === 1 ? command.sources[0] : undefined);
    if (!source) {
      throw new InputError(
        `the command for ${file} does not name that file`,
        "Write the database again with the build's own tool.",
        raw.words.join(" "),
      );
    }
    // Some tools give `output` relative to the database and not to `directory`, so it counts only if it adds something.
    const renamed = output !== undefined && basename(output) !== basename(command.output ?? "");
    this.unitList.add(command, source, (renamed ? output : command.output) ?? defaultObject(command, source));
    this.noteLinkHints(command);
  }

  project(root: string): Project {
    const { units, wholeUnits } = this.unitList;
    return {
      root: this.paths.folder(resolve(root)),
      units,
      wholeUnits,
      links: [],
      linkHints: [...this.linkHints.values()],
    };
  }

  private async parse(raw: RawCommand, isKnownSource?: (word: string) => boolean): Promise<DriverCommand> {
    const { invocation, args } = this.invocations.read(raw, isKnownSource);
    const { family } = await this.toolchains.of(invocation, args);
    return parseDriverCommand(invocation, args, family, isKnownSource);
  }

  private noteLinkHints(command: DriverCommand): void {
    const hints = command.parts.filter(
      (part): part is Option =>
        !isSource(part) &&
        isForLink(command, part) &&
        !/^--?(shared|lib)$|\.o$|soname|version-script/.test(spelling(part)),
    );
    for (const hint of withAbsolutePaths(hints, command.directory)) this.linkHints.set(spelling(hint), hint);
  }
}

// A Makefile may take its flags from any variable, so make itself is asked which added line changes a command.
import { readFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { join as shellLine } from "shlex";
import { unique } from "../model/collections.js";
import type { LinkStep } from "../model/link-step.js";
import type { Language, Option, Unit } from "../model/unit.js";
import { spelled } from "../system/shell.js";
import { mayUndo } from "../toolchain/diagnosis/remedies.js";
import { makefileIn } from "./build-layout.js";
import type { Ask } from "./systems/build-system.js";

export interface MakeRule {
  /** The line goes at its end. */
  makefile: string;
  line: string;
}

/** Of the variables that a Makefile's recipes use, this many are tried. */
const MOST_VARIABLES = 20;
const FLAGS: Partial<Record<Language, string[]>> = {
  c: ["CFLAGS"],
  "c++": ["CXXFLAGS"],
  fortran: ["FFLAGS", "FCFLAGS"],
  d: ["DFLAGS"],
};
const COMPILERS = ["CC", "CXX", "FC", "F77", "DC"];
const LINK_FLAGS = ["LDFLAGS", "LDLIBS", "LIBS"];

/** libtool makes .libs/x.o for the target x.lo, .libs/libx.so.1 for libx.la, and .libs/x for x. */
const targetOf = (file: string, folder: string): string =>
  relative(folder, file).replace(/\.libs\/(?:lt-)?([^/]*)$/, (_, name: string) =>
    name.replace(/\.o$/, ".lo").replace(/\.so(\.\d+)*$/, ".la"),
  );

const makeWord = (name: string): string => name.replace(/[ #:%]/g, "\\$&").replaceAll("$", "$$$$");
const makeText = (words: readonly string[]): string =>
  shellLine([...words])
    .replaceAll("$", "$$$$")
    .replaceAll("#", "\\#");

/** Without `override`, make's command line would win. Without `private`, the target's prerequisites would get it too. */
const assignment = (target: string, variable: string, change: string): string =>
  `${makeWord(target)}: private override ${variable} ${change}`;

/** For a build that has no Makefile to ask. */
export function usualLines(unit: Unit | undefined, added: readonly Option[]): string[] {
  const change = `+= ${makeText(added.flat())}`;
  return unit
    ? (FLAGS[unit.language] ?? []).map((name) => assignment(targetOf(unit.object, unit.directory), name, change))
    : [`override LDFLAGS ${change}`];
}

export class MakeRules {
  constructor(
    private readonly root: string,
    private readonly ask: Ask,
  ) {}

  forCompile(unit: Unit, added: readonly Option[]): Promise<MakeRule | undefined> {
    return this.find(
      unit.object,
      unit.directory,
      FLAGS[unit.language] ?? [],
      `+= ${makeText(added.flat())}`,
      (line) => line.includes(basename(unit.source)) && endsIn(line, added),
    );
  }

  forLink({ output, directory }: LinkStep, added: readonly Option[]): Promise<MakeRule | undefined> {
    const name = basename(targetOf(output, directory));
    const links = (line: string): boolean => line.includes(name) && !line.includes(" -c ");
    return this.find(
      output,
      directory,
      LINK_FLAGS,
      `+= ${makeText(added.flat())}`,
      (line) => links(line) && endsIn(line, added),
    );
  }

  forCompiler(unit: Unit, driver: readonly string[]): Promise<MakeRule | undefined> {
    const own = basename(unit.driver[0] ?? "");
    const replaces = (line: string): boolean =>
      line.includes(`${shellLine([...driver])} `) &&
      !line
        .replace(shellLine([...driver]), "")
        .split(/\s+/)
        .some((word) => basename(word) === own);
    return this.find(
      unit.object,
      unit.directory,
      COMPILERS,
      `:= ${makeText(driver)}`,
      (line) => line.includes(basename(unit.source)) && replaces(line),
    );
  }

  private async find(
    file: string,
    directory: string,
    likely: readonly string[],
    change: string,
    isRight: (command: string) => boolean,
  ): Promise<MakeRule | undefined> {
    const makefile = makefileIn(directory) ?? makefileIn(this.root);
    if (!makefile) return undefined;
    const [cwd, name] = [dirname(makefile), basename(makefile)];
    const target = targetOf(file, cwd);
    const inRecipes = [...readFileSync(makefile, "latin1").matchAll(/^\t.*/gm)].flatMap(
      ([line]) => line.match(/(?<=\$[({])\w+(?=[)}])/g) ?? [],
    );
    for (const variable of unique([...likely, ...inRecipes]).slice(0, MOST_VARIABLES)) {
      const line = assignment(target, variable, change);
      // Pins that the Makefile includes already must not pass for the effect of this line.
      const marked = `${assignment(target, variable, change.replace(" ", " optbisect-mark "))}\n`;
      const { ok, stdout } = await this.ask(
        (added) => ["make", "-n", "-o", name, "-f", name, "-f", added, target],
        cwd,
        `${marked}${makeWord(target)}: optbisect-force\noptbisect-force:\n`,
      );
      if (!ok) return undefined;
      const commands = stdout.replaceAll("\\\n", " ").split("\n");
      if (commands.some((each) => each.includes("optbisect-mark ") && isRight(each.replaceAll("optbisect-mark ", ""))))
        return { makefile, line };
    }
    return undefined;
  }
}

/** The options were tested after all others, so none that could undo them may follow. */
function endsIn(command: string, options: readonly Option[]): boolean {
  const [, ...after] = command.split(` ${spelled(options)}`);
  return (
    after.length > 0 &&
    !after
      .at(-1)
      ?.split(/\s+/)
      .some((word) => word && mayUndo([word], options))
  );
}

// The culprit's source in a form that compiles outside its tree.

import { copyFileSync, cpSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join, relative, resolve } from "node:path";
import type { Builder } from "../../build/builder.js";
import { foldersSearched } from "../../build/source-inputs.js";
import { unlessRefused } from "../../model/errors.js";
import { isInside } from "../../model/paths.js";
import { type Option, type Side, SIDES, type Unit } from "../../model/unit.js";
import { expandFortranIncludes } from "../../source/includes.js";
import { isFile } from "../../store/file-hashes.js";
import { withAbsolutePaths } from "../../toolchain/absolute-paths.js";
import { spelling } from "../../toolchain/dialect.js";
import { moduleFolderOf, optionsFrom } from "../../toolchain/options.js";

export interface Form {
  /** In the folder. */
  name: string;
  text: Buffer;
  /** Each side's compile, without source and output. */
  commands: Record<Side, string[]>;
  /** It still reads headers or modules from the user's tree. */
  needsTree: boolean;
}

const OF_THE_PREPROCESSOR = /^-(I|D|U|i(nclude|macros|system|quote|dirafter)|cpp$|x )/;

/** The forms to try, the most self-contained first. The sides may define different macros, and the failure may need that. */
export async function* formsOf(builder: Builder, unit: Unit, folder: string): AsyncGenerator<Form> {
  const { plan, compiler } = builder;
  const planned = { good: await plan.compile(unit, "good"), bad: await plan.compile(unit, "bad") };
  const commands = (
    keeps: (option: Option) => boolean,
    more: (side: Side) => string[] = () => [],
  ): Form["commands"] => {
    const wordsOf = (side: Side): string[] => {
      const { driver, env, options, directory } = planned[side];
      const kept = withAbsolutePaths(
        options.filter((option) => keeps(option) && moduleFolderOf(option) === undefined),
        directory,
      );
      return [
        ...(Object.keys(env).length > 0 ? ["env", ...Object.entries(env).map((pair) => pair.join("="))] : []),
        ...driver,
        ...kept.flat(),
        ...more(side),
      ];
    };
    return { good: wordsOf("good"), bad: wordsOf("bad") };
  };
  const plain = (option: Option): boolean => !OF_THE_PREPROCESSOR.test(spelling(option));
  const preprocessed = async (side: Side, added: readonly Option[]): Promise<Buffer | undefined> => {
    const made = await unlessRefused(compiler.variant(unit, side, { added, output: "source.i" }));
    return made && readFileSync(made.path);
  };
  const extension = extname(unit.source);

  if (unit.language === "c" || unit.language === "c++") {
    const name = `culprit${unit.language === "c" ? ".c" : ".cpp"}`;
    for (const side of SIDES) {
      const text = await preprocessed(side, optionsFrom("-E -P"));
      if (text) yield { name, text, commands: commands(plain), needsTree: false };
    }
    const text = await preprocessed("good", planned.good.toolchain.family.onlyIncludes ?? [["-E"]]);
    // GCC writes out its own macros too, which would hide those of the other side.
    const own = text
      ?.toString("latin1")
      .replace(/^# \d+ "<(built-in|command-line)>".*\n(#(define|undef).*\n)*/gm, "")
      .replace(/^# \d+ ".*\n/gm, "");
    if (own)
      yield {
        name,
        text: Buffer.from(own, "latin1"),
        commands: commands((option) => plain(option) || /^-[DU]/.test(spelling(option))),
        needsTree: false,
      };
  } else if (unit.language === "fortran") {
    for (const side of SIDES) {
      mkdirSync(join(folder, "modules", side), { recursive: true });
      for (const [name, { path }] of await compiler.modulesRead(unit, side))
        copyFileSync(path, join(folder, "modules", side, name));
    }
    const source = readFileSync(unit.source);
    const text = /^\s*#/m.test(source.toString("latin1")) ? await preprocessed("good", optionsFrom("-E -P")) : source;
    const searched = foldersSearched(unit, planned.good);
    const expanded =
      text &&
      expandFortranIncludes(text.toString("latin1"), (name) => {
        const path = searched.map((each) => resolve(each, name)).find(isFile);
        return path ? readFileSync(path, "latin1") : `      include '${name}'`;
      });
    if (expanded)
      yield {
        name: `culprit${extension.toLowerCase()}`,
        text: Buffer.from(expanded, "latin1"),
        commands: commands(plain, (side) => [`-Imodules/${side}`]),
        needsTree: false,
      };
  } else if (unit.language === "d") {
    // Its imports are copied to the places that their module names give.
    for (const [path] of (await compiler.object(unit, "good")).inputs()) {
      const root = foldersSearched(unit, planned.good).find((each) => isInside(path, each));
      const module = /^\s*module\s+([\w.]+)\s*;/m.exec(readFileSync(path, "latin1"))?.[1];
      if (root && path !== unit.source)
        cpSync(path, join(folder, "imports", module ? `${module.replaceAll(".", "/")}.d` : relative(root, path)));
    }
    yield {
      name: basename(unit.source),
      text: readFileSync(unit.source),
      commands: commands(plain, () => ["-Iimports"]),
      needsTree: false,
    };
  }
  const name = unit.language === "d" ? basename(unit.source) : `culprit${extension}`;
  const searched = (side: Side): string[] => [
    ...(unit.language === "fortran" ? [`-Imodules/${side}`] : []),
    `-I${dirname(unit.source)}`,
    `-I${unit.directory}`,
  ];
  yield { name, text: readFileSync(unit.source), commands: commands(() => true, searched), needsTree: true };
}

// A cure, as text for the user's own build files.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { allEnded, groupBy, unique } from "../../model/collections.js";
import { shownPath } from "../../model/paths.js";
import type { Workaround } from "../../model/report.js";
import type { Option, Unit } from "../../model/unit.js";
import { listed } from "../../model/wording.js";
import { layoutOfBuild, makefileIn } from "../../project/build-layout.js";
import {
  cmakeProperties,
  MAKE_VARIABLES,
  makeAddition,
  makeTarget,
  makeWord,
  mesonLibrary,
} from "../../project/fragments.js";
import type { SessionFactory } from "../../session/factory.js";
import { spelled } from "../../system/shell.js";
import { relaxesArithmetic, undoing } from "../../toolchain/diagnosis/remedies.js";
import { spelling } from "../../toolchain/dialect.js";
import { isLevel } from "../../toolchain/options.js";

/** Of the variables that a Makefile's recipes use, this many are tried. */
const MOST_VARIABLES = 20;
const MAKE_SECONDS = 20;

export async function flagsWorkaround(
  sessions: SessionFactory,
  units: readonly Unit[],
  cure: readonly Option[],
): Promise<Workaround> {
  const { project, cwd } = sessions;
  const layout = layoutOfBuild(project);
  const flags = cure.flat();
  const files = listed(unique(units.map(({ source }) => shownPath(source, cwd))));
  const workaround = (where: string, lines: readonly string[]): Workaround => ({
    kind: "flags",
    where,
    text: lines.join("\n"),
  });
  if (layout.tool === "cmake")
    return workaround("at the end of the top CMakeLists.txt", cmakeProperties(layout, units, flags));
  if (layout.tool === "meson") {
    const libraries = unique(units.map((unit) => mesonLibrary({ units: [unit], flags }, layout)));
    return workaround(`in meson.build, and give it to the target as link_whole in place of ${files}`, libraries);
  }

  const rules = (await allEnded(units.map((unit) => makeRule(sessions, unit, cure)))).filter(
    (rule) => rule !== undefined,
  );
  if (rules.length < units.length) return workaround(`after the flags of ${files}`, [spelled(cure)]);
  const byFile = [...groupBy(rules, ({ makefile }) => shownPath(makefile, cwd))];
  return byFile.length === 1
    ? workaround(
        `at the end of ${byFile[0]?.[0]}`,
        rules.map(({ line }) => line),
      )
    : workaround(
        "at the end of each Makefile",
        byFile.flatMap(([makefile, own]) => [`# ${makefile}`, ...own.map(({ line }) => line)]),
      );
}

/** A Makefile may take its flags from any variable, so make itself is asked which line brings the cure to the compile. */
async function makeRule(
  { project, tools, work }: SessionFactory,
  unit: Unit,
  cure: readonly Option[],
): Promise<{ makefile: string; line: string } | undefined> {
  const makefile = makefileIn(unit.directory) ?? makefileIn(project.root);
  if (!makefile) return undefined;
  const cwd = dirname(makefile);
  const target = makeTarget(unit, cwd);
  const inRecipes = [...readFileSync(makefile, "latin1").matchAll(/^\t.*/gm)].flatMap(
    ([line]) => line.match(/(?<=\$[({])\w+(?=[)}])/g) ?? [],
  );
  for (const variable of unique([...(MAKE_VARIABLES[unit.language] ?? []), ...inRecipes]).slice(0, MOST_VARIABLES)) {
    const line = makeAddition(variable, cure.flat(), target);
    const folder = work.scratch.folder();
    writeFileSync(join(folder, "added.mk"), `${line}\n${makeWord(target)}: optbisect-force\noptbisect-force:\n`);
    const make = [
      "make",
      "-n",
      "-o",
      basename(makefile),
      "-f",
      basename(makefile),
      "-f",
      join(folder, "added.mk"),
      target,
    ];
    const { ok, stdout } = await tools.run(make, { cwd, folder, unpredictable: true, seconds: MAKE_SECONDS });
    if (!ok) return undefined;
    if (
      stdout
        .replaceAll("\\\n", " ")
        .split("\n")
        .some((command) => takesEffect(command, unit, cure))
    )
      return { makefile, line };
  }
  return undefined;
}

/** The cure was tested after all other flags, so none that could undo it may follow. */
function takesEffect(command: string, { source }: Unit, cure: readonly Option[]): boolean {
  const [before, after] = command.split(` ${spelled(cure)}`);
  const undoings = cure.map((option) => spelling(undoing(option) ?? []));
  const undoes = (word: string): boolean => isLevel([word]) || relaxesArithmetic([word]) || undoings.includes(word);
  return command.includes(basename(source)) && before !== command && !after?.split(/\s+/).filter(Boolean).some(undoes);
}

// Text for the user's own build files that gives single sources, or the link, more flags.
import { relative, resolve } from "node:path";
import { join as shellLine } from "shlex";
import { present, unique } from "../model/collections.js";
import { isInside } from "../model/paths.js";
import type { Language, Unit } from "../model/unit.js";
import { spelling } from "../toolchain/dialect.js";
import { moduleFolderOf } from "../toolchain/options.js";
import { type BuildLayout, mesonLevel } from "./build-layout.js";

export interface Extra {
  /** The units of one source. None for the link. */
  units: readonly Unit[];
  flags: readonly string[];
}

export const MAKE_VARIABLES: Partial<Record<Language, string[]>> = {
  c: ["CFLAGS"],
  "c++": ["CXXFLAGS"],
  fortran: ["FFLAGS", "FCFLAGS"],
  d: ["DFLAGS"],
};
const MESON_LANGUAGES: Partial<Record<Language, string>> = { "c++": "cpp" };
/** Meson gives these to every library by itself. */
const OF_ANY_TARGET = /^-(c|g|fPI[CE]|pipe|W(all|extra|pedantic)|D_FILE_OFFSET_BITS=64)$/;

const cmakeText = (text: string): string => text.replace(/[\\"$;]/g, "\\$&");
const cmakeFlags = (flags: readonly string[]): string =>
  flags.map((flag) => (/^[\w=.,+-]+$/.test(flag) ? flag : `"${cmakeText(flag)}"`)).join(" ");
const mesonText = (text: string): string => `'${text.replace(/[\\']/g, "\\$&")}'`;

function cmakePath({ source, sourceWords: [word = ""], directory }: Unit, { sources, build }: BuildLayout): string {
  // CMake knows a source by the path that it was given, whatever links that goes through.
  const path = isInside(source, build) && build !== sources ? source : resolve(directory, word);
  const [variable, folder] = isInside(path, build) && build !== sources ? ["BINARY", build] : ["SOURCE", sources];
  return `"\${CMAKE_${variable}_DIR}/${cmakeText(relative(folder, path))}"`;
}

function mesonPath(path: string, { sources, build }: BuildLayout): string {
  const [root, folder] = isInside(path, build) ? ["build", build] : ["source", sources];
  return isInside(path, folder)
    ? `meson.project_${root}_root() / ${mesonText(relative(folder, path) || ".")}`
    : mesonText(path);
}

export function mesonLibrary({ units, flags }: Extra, layout: BuildLayout): string {
  const { source, options, directory, language } = present(units[0]);
  const level = mesonLevel(layout);
  const ofBuildType = options.findIndex((option) => spelling(option) === level);
  const own = options
    .filter((option, at) => at !== ofBuildType && !OF_ANY_TARGET.test(spelling(option)) && !moduleFolderOf(option))
    .flatMap((option) =>
      /^-I./.test(option[0] ?? "")
        ? `'-I' + (${mesonPath(resolve(directory, spelling(option).slice(2)), layout)})`
        : option.map(mesonText),
    );
  const name = `pinned_${relative(layout.sources, source).replace(/\W/g, "_")}`;
  const args = [...own, ...flags.map(mesonText)].join(", ");
  return `${name} = static_library('${name}', ${mesonPath(source, layout)},\n  pic: true, ${MESON_LANGUAGES[language] ?? language}_args: [${args}])`;
}

/** The target of the unit's rule, in a Makefile in `folder`. libtool makes .libs/x.o for the target x.lo. */
export const makeTarget = ({ object }: Unit, folder: string): string =>
  relative(folder, object).replace(/\.libs\/([^/]*)\.o$/, "$1.lo");

export const makeWord = (name: string): string => name.replace(/[ #:%]/g, "\\$&").replaceAll("$", "$$$$");

/** Without `override`, flags on make's command line would replace these. */
export function makeAddition(variable: string, flags: readonly string[], target?: string): string {
  const added = shellLine([...flags])
    .replaceAll("$", "$$$$")
    .replaceAll("#", "\\#");
  return `${target === undefined ? "" : `${makeWord(target)}: `}override ${variable} += ${added}`;
}

function makeRules({ units, flags }: Extra): string[] {
  if (units.length === 0) return [makeAddition("LDFLAGS", flags)];
  const rulesOf = (unit: Unit): string[] =>
    (MAKE_VARIABLES[unit.language] ?? []).map((variable) =>
      makeAddition(variable, flags, makeTarget(unit, unit.directory)),
    );
  return unique(units.flatMap(rulesOf));
}

/** A source's properties hold only in the directory of the target that builds it. */
export function cmakeProperties(layout: BuildLayout, units: readonly Unit[], flags: readonly string[]): string[] {
  const lines = units.map((unit) => {
    const [, folder, target] = /^(.*)\/CMakeFiles\/([^/]+)\.dir\//.exec(unit.object) ?? [];
    const scope = target && folder !== layout.build ? ` TARGET_DIRECTORY ${target}` : "";
    return `set_property(SOURCE ${cmakePath(unit, layout)}${scope} APPEND PROPERTY COMPILE_OPTIONS ${cmakeFlags(flags)})`;
  });
  return unique(lines);
}

// A source's properties hold only in one directory, so they are set in all.
const CMAKE_FUNCTION = `function(optbisect_pin directory file)
  if(file)
    set_property(SOURCE "\${file}" DIRECTORY "\${directory}" APPEND PROPERTY COMPILE_OPTIONS \${ARGN})
  else()
    get_property(targets DIRECTORY "\${directory}" PROPERTY BUILDSYSTEM_TARGETS)
    set_property(TARGET \${targets} APPEND PROPERTY LINK_OPTIONS \${ARGN})
  endif()
  get_property(children DIRECTORY "\${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    optbisect_pin("\${child}" "\${file}" \${ARGN})
  endforeach()
endfunction()`;

/** A whole file for the pins of a release. A build whose tool is not known gets one for Make. */
export function pinsFragment(layout: BuildLayout, extras: readonly Extra[]): { extension: string; lines: string[] } {
  switch (layout.tool) {
    case "cmake": {
      const calls = extras.map(
        ({ units: [unit], flags }) =>
          `optbisect_pin("\${CMAKE_SOURCE_DIR}" ${unit ? cmakePath(unit, layout) : '""'} ${cmakeFlags(flags)})`,
      );
      return {
        extension: ".cmake",
        lines: ["# Include this at the end of the top CMakeLists.txt. It needs CMake 3.18.", CMAKE_FUNCTION, ...calls],
      };
    }
    case "meson": {
      const linked = extras
        .filter(({ units }) => units.length === 0)
        .map(
          ({ flags }) =>
            `add_project_link_arguments(${flags.map(mesonText).join(", ")}, language: ['c', 'cpp', 'fortran', 'd'])`,
        );
      const libraries = extras.filter(({ units }) => units.length > 0).map((extra) => mesonLibrary(extra, layout));
      const how =
        "# Paste this after project(). Take each file out of its target's sources, and give the target its library as link_whole.";
      return { extension: ".meson", lines: [how, ...linked, ...libraries] };
    }
    default:
      return {
        extension: ".mk",
        lines: ["# Include this at the end of the Makefile that builds these objects.", ...extras.flatMap(makeRules)],
      };
  }
}

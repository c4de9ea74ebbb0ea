// Text for the user's own CMake and Meson files that gives single sources, or the link, more flags.
import { relative, resolve } from "node:path";
import { unique } from "../model/collections.js";
import { isInside } from "../model/paths.js";
import type { Language, Unit } from "../model/unit.js";
import { spelling } from "../toolchain/dialect.js";
import { moduleFolderOf } from "../toolchain/options.js";
import { type BuildLayout, mesonLevel } from "./build-layout.js";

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

export const mesonName = ({ source }: Unit, { sources }: BuildLayout): string =>
  `pinned_${relative(sources, source).replace(/\W/g, "_")}`;

/** Meson has no flags for one source, so it gets a library. `used` are the units whose Fortran modules it needs. */
export function mesonLibrary(
  unit: Unit,
  flags: readonly string[],
  layout: BuildLayout,
  used: readonly Unit[] = [],
): string {
  const { source, options, directory, language } = unit;
  const level = mesonLevel(layout);
  const ofBuildType = options.findIndex((option) => spelling(option) === level);
  const own = options
    .filter((option, at) => at !== ofBuildType && !OF_ANY_TARGET.test(spelling(option)) && !moduleFolderOf(option))
    .flatMap((option) =>
      /^-I./.test(option[0] ?? "")
        ? `'-I' + (${mesonPath(resolve(directory, spelling(option).slice(2)), layout)})`
        : option.map(mesonText),
    );
  const name = mesonName(unit, layout);
  const linked = used.length > 0 ? `, link_with: [${used.map((each) => mesonName(each, layout)).join(", ")}]` : "";
  const args = [...own, ...flags.map(mesonText)].join(", ");
  return `${name} = static_library('${name}', ${mesonPath(source, layout)},\n  pic: true, ${MESON_LANGUAGES[language] ?? language}_args: [${args}]${linked})`;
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

export const CMAKE_PRELUDE = [
  "# Include this at the end of the top CMakeLists.txt. It needs CMake 3.18.",
  CMAKE_FUNCTION,
];

/** Without a unit, the flags go on every link. */
export const cmakePin = (unit: Unit | undefined, flags: readonly string[], layout: BuildLayout): string =>
  `optbisect_pin("\${CMAKE_SOURCE_DIR}" ${unit ? cmakePath(unit, layout) : '""'} ${cmakeFlags(flags)})`;

export const MESON_PRELUDE = [
  "# Paste this after project() and the last add_project_arguments() or add_project_link_arguments().",
  "# Take each file out of its target's sources, and give the target its library as link_whole.",
];

export const mesonLinkFlags = (flags: readonly string[]): string =>
  `add_project_link_arguments(${flags.map(mesonText).join(", ")}, language: ['c', 'cpp', 'fortran', 'd'])`;

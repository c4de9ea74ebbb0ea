// How a compile is told where the compiled interfaces of C++20 modules lie.

import { readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Command, Option, Unit } from "../model/unit.js";
import { isFile } from "../store/file-hashes.js";
import { spelling } from "./dialect.js";

interface ModulePlaces {
  /** By name, the files that it is to read. */
  reads: ReadonlyMap<string, string>;
  writes: ReadonlyMap<string, string>;
  /** The modules that it uses and no unit makes. These stay where the build has them. */
  foreign: readonly string[];
}

/** Gives the options to use in place of the command's. It may write a file into `folder`. */
export type PlaceModules = (command: Command, places: ModulePlaces, folder: string) => Option[];

export const mayUseModules = ({ language, source, options }: Unit): boolean =>
  language === "c++" &&
  (/\.(cppm|ixx|ccm|cxxm|c\+\+m|mpp)$/.test(source) ||
    options.some((option) =>
      /^-f(modules(-ts)?$|module-(mapper|file|output)|prebuilt-module-path)/.test(spelling(option)),
    ));

// A side may have the other family's compiler, so each takes out what the other was told.
const OF_GCC = /^-f(modules-ts$|module-mapper=|deps-)/;
const OF_CLANG = /^-f(module-(file=|output)|modules-reduced-bmi|prebuilt-module-path)/;
const isLanguage = (option: Option): boolean => spelling(option).startsWith("-x");

export const placeGccModules: PlaceModules = ({ options, directory }, { reads, writes, foreign }, folder) => {
  const mapperOf = (option: Option): string | undefined => /^-fmodule-mapper=(.+)/s.exec(spelling(option))?.[1];
  const own = resolve(directory, options.map(mapperOf).findLast(Boolean) ?? "");
  const lines = isFile(own) ? [...readFileSync(own, "utf8").matchAll(/^(\S+) +(.+)$/gm)] : [];
  const known = new Map(lines.map(([, name, path]) => [name, path]));
  const root = resolve(directory, known.get("$root") ?? (isFile(own) ? "." : "gcm.cache"));
  const kept = foreign.map((name) => [name, resolve(root, known.get(name) ?? `${name.replace(":", "-")}.gcm`)]);
  // An interface keeps the paths of those that it imports, so they must hold in any folder.
  const placed = [...reads, ...writes].map(([name, path]) => [name, relative(folder, path)]);
  const mapper = join(folder, "modules.map");
  writeFileSync(mapper, [["$root", folder], ...placed, ...kept].map((line) => `${line.join(" ")}\n`).join(""));
  const isOn = options.some(([name = ""]) => /^-fmodules(-ts)?$/.test(name));
  return [
    ...options.filter((option) => !mapperOf(option) && !isLanguage(option) && !OF_CLANG.test(spelling(option))),
    ...(isOn ? [] : [["-fmodules-ts"]]),
    [`-fmodule-mapper=${mapper}`],
    ["-x", "c++"],
  ];
};

export const placeClangModules: PlaceModules = ({ options }, { reads, writes }) => {
  const isReplaced = (option: Option): boolean =>
    OF_GCC.test(spelling(option)) ||
    spelling(option).startsWith("-fmodule-output") ||
    reads.has(/^-fmodule-file=([^=]+)=/.exec(spelling(option))?.[1] ?? "") ||
    (writes.size > 0 && isLanguage(option));
  // A build for a recent GCC need not ask for C++20.
  const wasForGcc = options.some((option) => OF_GCC.test(spelling(option)));
  return [
    ...(wasForGcc ? [["-std=gnu++20"]] : []),
    ...options.filter((option) => !isReplaced(option)),
    ...[...reads].map(([name, path]) => [`-fmodule-file=${name}=${path}`]),
    ...[...writes.values()].flatMap((path) => [[`-fmodule-output=${path}`], ["-x", "c++-module"]]),
  ];
};

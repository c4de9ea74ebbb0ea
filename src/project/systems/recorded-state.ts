// The build files behind a recording or a bare database, neither of which names them.
import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { allEnded, present, unique } from "../../model/collections.js";
import { isFile } from "../../store/file-hashes.js";
import { makefileIn } from "../build-layout.js";
import { originsIn, type Prerequisite, prerequisitesIn } from "../prerequisites.js";
import type { Project } from "../project.js";
import { type Ask, olderThan, type BuildState } from "./build-system.js";

/** Of the tools that cannot be asked. */
const MANIFESTS = ["fpm.toml", "dub.json", "dub.sdl", "SConstruct", "wscript"];

/** `named` are the files on the recorded command's line. */
export async function recordedState(
  { root, units, links }: Project,
  ask: Ask,
  recording: string,
  named: readonly string[] = [],
): Promise<BuildState> {
  const folders = unique([root, ...units.map(({ directory }) => directory)]);
  const makefiles = folders.flatMap((folder) => makefileIn(folder) ?? []);
  const answers = await allEnded(makefiles.map((makefile) => askMake(makefile, ask)));
  const rules = answers.flatMap((answer) => answer.rules);
  const included = answers.flatMap((answer) => answer.included);
  const manifests = [...named, ...MANIFESTS.map((name) => join(root, name))].filter(isFile);
  const buildFiles = unique([...makefiles, ...included, ...originsIn(rules, makefiles), ...manifests]);
  // After a later build, the objects show whether the recorded commands still hold.
  const made = [recording, ...links.flatMap(({ locations }) => locations)].map((file) => olderThan(file, buildFiles));
  return {
    buildFiles,
    stale: made.every((stale) => stale.length > 0) ? present(made[0]) : [],
    recording,
    originsOf: (files) => Promise.resolve(originsIn(rules, files)),
  };
}

/** Its rules, and the makefiles that make reads with it. A list of dependencies, which each build writes, decides no command. */
async function askMake(makefile: string, ask: Ask): Promise<{ included: string[]; rules: Prerequisite[] }> {
  const [cwd, name] = [dirname(makefile), basename(makefile)];
  const { stdout } = await ask(
    (added) => ["make", "-n", "-p", "-o", name, "-f", name, "-f", added, "optbisect-list"],
    cwd,
    "$(info optbisect-list $(MAKEFILE_LIST))\noptbisect-list:\n",
  );
  const names = /^optbisect-list (.*) \S+$/m.exec(stdout)?.[1]?.split(" ") ?? [];
  const included = names
    .map((each) => resolve(cwd, each))
    .filter((path) => isFile(path) && /=|^\t|^-?include /m.test(readFileSync(path, "latin1")));
  return { included, rules: prerequisitesIn(stdout, cwd) };
}

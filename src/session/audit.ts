// Before a passing bad build is believed, one traced run of the good build shows which code the test really runs. The
// stubs prove only that it notices some mixed file. It may also run a copy, or a program that another build has made.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename } from "node:path";
import { ifElf } from "../elf/file.js";
import { remember, unique } from "../model/collections.js";
import { digest, digestBytes } from "../model/digest.js";
import { MixMissed } from "../model/errors.js";
import type { LinkStep } from "../model/link-step.js";
import { GOOD_MIX } from "../model/mix.js";
import { isInside } from "../model/paths.js";
import { layoutOfBuild } from "../project/build-layout.js";
import type { Project } from "../project/project.js";
import { isFile } from "../store/file-hashes.js";
import { codeUsed } from "../trial/instruments/code-used.js";
import type { Sandbox } from "../trial/sandbox/sandbox.js";
import type { Session } from "./session.js";

const MOST_BYTES = 2 ** 30;

interface Setting {
  project: Project;
  tree: readonly string[];
  sandbox: Sandbox;
}

/** `own` holds the build's code. Throws if it runs none of the build's code. */
export async function unmixedCode(
  session: Session,
  { project, tree, sandbox }: Setting,
): Promise<{ own: string[]; foreign: string[] }> {
  const { scope, differences, test } = session;
  const { run, seen } = await session.trial(
    GOOD_MIX,
    { step: "check", mix: "everything good, traced", isFresh: true },
    codeUsed,
  );
  if (run.verdict !== "pass" || !seen?.length) {
    session.note("The test could not be traced, so it is not known whether it also runs code that was not mixed.");
    return { own: [], foreign: [] };
  }

  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const hashes = new Map<string, string | undefined>();
  const textOf = (path: string): string | undefined => remember(hashes, path, () => hashOfText(path));
  const locationsOf = (steps: readonly LinkStep[]): string[] => steps.flatMap(({ locations }) => locations);
  const isInTree = (path: string): boolean => tree.some((root) => isInside(path, root));
  const code = unique(seen.filter(({ use }) => use !== "read").map(({ path }) => real(path)));
  const programs = locationsOf(scope.graph.programs);
  // An emulator only reads its program. A file that is not in the tree now was built by the test.
  const runsTheBuild =
    seen.some(({ path }) => programs.includes(real(path))) ||
    code.some((path) => isInTree(path) && (!isFile(path) || textOf(path)));
  // A build tool fails on a stub although it runs nothing.
  if (!runsTheBuild && test.mayBuild && (differences.units.length > 0 || differences.link))
    throw new MixMissed(
      "never ran",
      "the test never ran the mixed code: it starts no program of the build",
      "Give --test a command that does.",
    );

  const mixed = locationsOf(scope.graph.steps);
  const known = unique([...mixed, ...locationsOf(project.links)]);
  const names = new Set(known.map((path) => basename(path)));
  const isUnmixed = (path: string): boolean => !mixed.includes(path) || sandbox.kind === "copies";
  const others = code.filter(
    (path) => isUnmixed(path) && (isInTree(path) || names.has(basename(path))) && textOf(path),
  );
  const texts = new Set(others.length > 0 ? known.map(textOf) : []);
  const isBuildFolder = project.root !== layoutOfBuild(project).sources;
  const own = others.filter(
    (path) => !known.includes(path) && (texts.has(textOf(path)) || (isBuildFolder && isInside(path, project.root))),
  );
  return { own, foreign: others.filter((path) => isInTree(path) && !own.includes(path)) };
}

/** A hash of a program's code, which a copy shares even if it is stripped. */
function hashOfText(path: string): string | undefined {
  if (!isFile(path) || statSync(path).size > MOST_BYTES) return undefined;
  return ifElf(readFileSync(path), (file) =>
    digest(file.sections.filter(({ name }) => name === ".text").map((section) => digestBytes(file.contents(section)))),
  );
}

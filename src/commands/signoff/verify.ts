import { Plan } from "../../build/plan.js";
import { readJsonFile } from "../../config/json-file.js";
import { type Options, searchOptionsIn } from "../../config/schema.js";
import { problemOf } from "../../config/validate.js";
import { unique } from "../../model/collections.js";
import { InputError, Outage } from "../../model/errors.js";
import { shownPath } from "../../model/paths.js";
import { recordSchema, type SignoffRecord } from "../../model/record.js";
import { layoutOfBuild } from "../../project/build-layout.js";
import { type Control, runJob } from "../../session/job.js";
import { hashFile, isFile } from "../../store/file-hashes.js";
import { commandsOf, commitOf } from "./provenance.js";

export interface Verification {
  version: 1;
  verdict: SignoffRecord["verdict"];
  /** The tree and toolchain are as the record has them. */
  matches: boolean;
  differences: string[];
  notes: string[];
}

/** Compiles and runs nothing. */
export function verify(
  file: string,
  given: Pick<Options, "input" | "workDir">,
  control: Control = {},
): Promise<Verification> {
  const hint = "`optbisect signoff --report <file>.json` writes one.";
  const { data: record, error } = recordSchema.safeParse(readJsonFile(file, hint));
  if (!record)
    throw new InputError(
      `${file} is no sign-off record of a version that this release reads: ${problemOf(error)}`,
      hint,
    );

  const options = {
    ...searchOptionsIn(record.options),
    workDir: given.workDir,
    ...(given.input !== undefined && { input: given.input }),
  };
  const answer = (differences: string[], notes: string[] = []): Verification => ({
    version: 1,
    verdict: record.verdict,
    matches: differences.length === 0,
    differences,
    notes,
  });
  const files = Object.entries(record.sources).flatMap(([path, hash]) =>
    !isFile(path) ? `${path} is gone` : hashFile(path) === hash ? [] : `${path} has changed`,
  );

  return runJob({ ...options, dryRun: true }, control, async ({ project, toolchains, cwd }) => {
    const { usesLto, units } = new Plan(project.wholeUnits ?? project.units, options, toolchains, cwd);
    const now = await commandsOf(new Plan(units, options, toolchains, cwd, { keepLto: usesLto, pins: record.pins }), project);
    const compilers = record.compilers.flatMap(({ driver, version, sha256 }) => {
      const used = now.compilers.find((each) => each.driver === driver);
      if (!used) return `${driver} is no longer used`;
      return used.sha256 === sha256
        ? []
        : `${driver} ${used.version === version ? "has been rebuilt" : `was ${version}, and is ${used.version}`}`;
    });
    const nameOf = (file: string, object: string): string => `${file} (${object})`;
    const commands = new Map(
      [...now.commands].map(([{ source, object }, command]) => [
        nameOf(shownPath(source, cwd), shownPath(object, cwd)),
        command,
      ]),
    );
    const compiles = changesBetween(
      new Map(record.units.map(({ file, object, command }) => [nameOf(file, object), command])),
      commands,
      "compile of",
    );
    const links = changesBetween(new Map(Object.entries(record.links)), new Map(Object.entries(now.links)), "link of");
    const commit = await commitOf(layoutOfBuild(project).sources);
    const moved = record.commit && commit && commit.hash !== record.commit.hash;
    return answer(
      [...files, ...compilers, ...compiles, ...links],
      moved ? [`The record was made at commit ${record.commit?.hash}, and the tree is at ${commit.hash}.`] : [],
    );
  }).catch((problem: unknown) => {
    if (!(problem instanceof InputError) || problem instanceof Outage) throw problem;
    return answer([...files, problem.message]);
  });
}

function changesBetween(old: ReadonlyMap<string, string>, now: ReadonlyMap<string, string>, what: string): string[] {
  return unique([...old.keys(), ...now.keys()])
    .filter((name) => old.get(name) !== now.get(name))
    .map(
      (name) => `the ${what} ${name} ${!old.has(name) ? "is new" : now.has(name) ? "has another command" : "is gone"}`,
    );
}

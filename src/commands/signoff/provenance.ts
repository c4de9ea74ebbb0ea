// What a record says about the tree and the toolchain. `--verify` computes the same again.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { join as shellLine } from "shlex";
import { linkLine } from "../../build/link/line.js";
import { pathOf } from "../../build/link/scope.js";
import type { Plan } from "../../build/plan.js";
import type { Options } from "../../config/schema.js";
import { digest } from "../../model/digest.js";
import { isInside, shownPath } from "../../model/paths.js";
import type { Pin } from "../../model/pin.js";
import type { SignoffRecord } from "../../model/record.js";
import type { Unit } from "../../model/unit.js";
import { layoutOfBuild } from "../../project/build-layout.js";
import type { Project } from "../../project/project.js";
import type { SessionFactory } from "../../session/factory.js";
import { FileHashes, hashFile } from "../../store/file-hashes.js";
import { runTool, type ToolResult } from "../../system/run-tool.js";
import type { Toolchain } from "../../toolchain/toolchains.js";
import { filesOfTest } from "../../trial/mix-key.js";
import type { Release } from "./release.js";

/** The options that decide what is built and tested. */
const RECORDED =
  "input good bad goodCompiler badCompiler goodEnv badEnv only exclude allUnits test compare compareFile tolerance absTolerance ignore failMatch timeout target link linkFlags".split(
    " ",
  );

function recordedOptions(options: Options, cwd: string): Record<string, unknown> {
  const portable: Record<string, unknown> = {
    ...options,
    input: options.input && shownPath(resolve(options.input), cwd),
  };
  return Object.fromEntries(RECORDED.filter((key) => portable[key] !== undefined).map((key) => [key, portable[key]]));
}

/** The same in every checkout. */
const portable = (words: readonly string[], cwd: string): string =>
  shellLine(words.map((word) => word.replaceAll(`${cwd}/`, "./").replace(cwd, ".")));

/** `plan` holds the pins. */
export async function commandsOf(
  plan: Plan,
  { links }: Project,
): Promise<Pick<SignoffRecord, "compilers" | "links"> & { commands: Map<Unit, string> }> {
  const { cwd } = plan;
  const toolchains = new Map<string, Toolchain>();
  const commands = new Map<Unit, string>();
  for (const unit of plan.units) {
    const [good, release] = [
      await plan.compile(unit, "good"),
      await plan.compile(unit, plan.suspects.has(unit) ? "bad" : "good"),
    ];
    for (const { driver, toolchain } of [good, release]) toolchains.set(portable(driver, cwd), toolchain);
    const variables = Object.entries(release.env).map(([name, value]) => `${name}=${value}`);
    commands.set(unit, portable([...variables, ...release.driver, ...release.options.flat()], cwd));
  }
  const linkHashes: [string, string][] = [];
  for (const step of links) {
    const link = await plan.link(step, "bad");
    toolchains.set(portable(link.driver, cwd), link.toolchain);
    linkHashes.push([
      shownPath(step.output, cwd),
      digest(
        portable(
          linkLine(link, (input) => [input], step.output),
          cwd,
        ),
      ),
    ]);
  }
  const hashes = new FileHashes();
  return {
    compilers: [...toolchains].sort().map(([driver, { version, files }]) => ({
      driver,
      version,
      sha256: digest(files.map((file) => hashes.of(file))),
    })),
    links: Object.fromEntries(linkHashes),
    commands,
  };
}

export async function commitOf(folder: string): Promise<SignoffRecord["commit"]> {
  // Without the option, `git status` would write to the index.
  const git = (...words: string[]): Promise<ToolResult> =>
    runTool(["git", "--no-optional-locks", ...words], { cwd: folder });
  const head = await git("rev-parse", "HEAD");
  return head.ok
    ? { hash: head.stdout, isClean: (await git("status", "--porcelain", "--untracked-files=no")).stdout === "" }
    : undefined;
}

export async function provenanceOf(
  sessions: SessionFactory,
  release: Release,
  pins: readonly Pin[],
): Promise<Pick<SignoffRecord, "commit" | "options" | "compilers" | "units" | "links" | "sources" | "programs">> {
  const { cwd, project, options } = sessions;
  const { builder, scope, test, mode } = release.session;
  const mix = release.mixOf(pins);
  const { compilers, links, commands } = await commandsOf(sessions.builder({ ...mode, pins }).plan, project);
  const sources = new Map(
    filesOfTest(test, scope.graph, cwd)
      .filter((path) => isInside(path, cwd) || statSync(path).size < 2 ** 20)
      .map((path) => [path, hashFile(path)]),
  );
  const units: SignoffRecord["units"] = [];
  const built = new Set(scope.graph.units);
  for (const [unit, command] of commands) {
    const entry: SignoffRecord["units"][number] = {
      file: shownPath(unit.source, cwd),
      object: shownPath(unit.object, cwd),
      command,
    };
    units.push(entry);
    if (!built.has(unit)) continue;
    const recipe = mix.objects.get(unit.id);
    const object = await (recipe?.kind === "compile"
      ? builder.compiler.changed(unit, recipe.side, recipe.change)
      : builder.compiler.object(unit, "good"));
    for (const [path, hash] of [
      [unit.source, sessions.compileRunner.hashes.of(unit.source)] as const,
      ...object.inputs(),
    ])
      sources.set(path, hash);
    entry.sha256 = object.hash;
  }
  const programs = [...(await builder.build(mix, scope.graph)).outputs].filter(
    ([{ kind }]) => kind === "program" || kind === "library",
  );
  const byName = (entries: readonly (readonly [string, string])[]): Record<string, string> =>
    Object.fromEntries(entries.map(([path, hash]) => [shownPath(path, cwd), hash] as const).sort());
  return {
    commit: await commitOf(layoutOfBuild(project).sources),
    options: recordedOptions(options, cwd),
    compilers,
    units,
    links,
    sources: byName([...sources]),
    programs: byName(programs.map(([step, { hash }]) => [pathOf(step), hash])),
  };
}

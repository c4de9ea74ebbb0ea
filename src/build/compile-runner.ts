import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { LimitFunction } from "p-limit";
import { join as shellLine } from "shlex";
import { codeFingerprint } from "../elf/code-fingerprint.js";
import { unique } from "../model/collections.js";
import { digest } from "../model/digest.js";
import type { Unit } from "../model/unit.js";
import { prerequisites } from "../source/make-rule.js";
import { requireRoom } from "../store/disk-room.js";
import { FileHashes, hashFile, isFile } from "../store/file-hashes.js";
import { type CacheEntry, type Inputs, ObjectCache } from "../store/object-cache.js";
import { removeTree } from "../store/remove-tree.js";
import type { WorkFolder } from "../store/work-folder.js";
import { runTool } from "../system/run-tool.js";
import { pathsNamedBy } from "../toolchain/absolute-paths.js";
import { compileEnvironment } from "../toolchain/environment.js";
import type { Toolchains } from "../toolchain/toolchains.js";
import { compileLine } from "./compile-line.js";
import type { PlannedCompile } from "./plan.js";
import { fitCommandLine } from "./response-file.js";
import { foldersSearched, scannedInputs } from "./source-inputs.js";

export interface BuiltFile {
  path: string;
  hash: string;
  /** If present, this and not `hash` decides whether what links the file must be linked again. */
  linkedBy?: string;
}

export interface CompileJob {
  unit: Unit;
  command: PlannedCompile;
  /** The output's file name. */
  output: string;
  /** Fortran module files that it may read, by name. */
  modules?: ReadonlyMap<string, BuiltFile>;
  /** Files that it reads, but that neither the compiler nor a scan would list. */
  alsoReads?: readonly string[];
  /** It reads nothing but what its command names. */
  selfContained?: boolean;
  /** Sets it apart in the cache from an earlier run of the same command. */
  attempt?: number;
  /** Past this time it is stopped. */
  seconds?: number;
}

export type CompileResult = { entry: CacheEntry } | { entry?: undefined; messages: string; timedOut?: boolean };

/** In a cache entry, what the compiler printed. */
export const MESSAGES = "optbisect-messages.txt";

export const isModuleFile = (name: string): boolean => /\.s?mod$/i.test(name);

/** Runs one compile into the work folder, unless the cache has its result. */
export class CompileRunner {
  /** Compiles that really ran. */
  compiles = 0;
  /** Every different compile that was asked for, cached or not. */
  readonly wanted = new Set<string>();
  readonly hashes = new FileHashes();
  readonly cache: ObjectCache;
  private readonly environments = new Map<string, string>();
  /** Temporary folders are used again, since removing one is slow. */
  private readonly emptied: string[] = [];

  constructor(
    private readonly work: WorkFolder,
    private readonly toolchains: Toolchains,
    private readonly limit: LimitFunction,
  ) {
    this.cache = new ObjectCache(work.objects, this.hashes);
  }

  run(job: CompileJob, signal: AbortSignal): Promise<CompileResult> {
    return this.limit(async () => {
      signal.throwIfAborted();
      const key = this.keyOf(job, await this.toolchains.nativeTarget(job.command));
      this.wanted.add(key);
      const entry = this.cache.find(key, foldersSearched(job.unit, job.command));
      return entry ? { entry } : this.compile(job, key, signal);
    });
  }

  private keyOf(
    { unit, command, output, attempt, modules = new Map<string, BuiltFile>() }: CompileJob,
    native: string | undefined,
  ): string {
    const { toolchain, env, directory } = command;
    const place = toolchain.identity + JSON.stringify(env);
    if (!this.environments.has(place)) this.environments.set(place, digest(compileEnvironment(toolchain, env)));
    const sources = unit.sourceWords.map((word) => this.hashes.of(resolve(directory, word)));
    const moduleHashes = [...modules].map(([name, { hash }]) => [name, hash]);
    return digest(
      toolchain.identity,
      this.environments.get(place),
      directory,
      compileLine(unit, command).words,
      output,
      sources,
      moduleHashes,
      attempt,
      native,
    );
  }

  private async compile(job: CompileJob, key: string, signal: AbortSignal): Promise<CompileResult> {
    const { unit, command, output, modules = new Map<string, BuiltFile>() } = job;
    const { family } = command.toolchain;
    const { words, isolated } = compileLine(unit, command);
    const [folder, temporary] = [this.work.scratch.folder(), this.emptied.pop() ?? this.work.scratch.folder()];
    const cwd = isolated ? temporary : command.directory;
    const listing = join(temporary, "inputs.d");
    for (const [name, { path }] of modules) symlinkSync(path, join(temporary, name));

    const line = [
      ...words,
      ...family.dialect.output(join(folder, output)),
      ...(family.listInputs(listing, unit.language) ?? []),
      ...((isolated && unit.language !== "assembly" && family.pretendDirectory?.(cwd, command.directory)) || []),
    ];
    const started = Date.now();
    this.compiles++;
    try {
      const env = { ...command.env, CCACHE_DISABLE: "1", LANGUAGE: "C", TMPDIR: temporary };
      const result = await runTool(fitCommandLine(line, command.driver.length, temporary), {
        cwd,
        env,
        signal,
        seconds: job.seconds,
      });
      if (!result.ok || !isFile(join(folder, output))) {
        const said =
          [result.stdout, result.stderr].filter(Boolean).join("\n") || (result.ok ? "It wrote no output file." : "");
        requireRoom(folder, said);
        return { messages: `$ ${shellLine(words)}\n${said}`, timedOut: result.timedOut };
      }
      const written = readdirSync(temporary, { withFileTypes: true }).filter(
        (file) => file.isFile() && isModuleFile(file.name),
      );
      for (const { name } of written) renameSync(join(temporary, name), join(folder, name));
      if (result.stderr) writeFileSync(join(folder, MESSAGES), result.stderr);
      const names = [output, ...written.map(({ name }) => name), ...(result.stderr ? [MESSAGES] : [])];
      const entry: CacheEntry = {
        folder,
        outputs: Object.fromEntries(names.map((name) => [name, hashFile(join(folder, name))])),
        fingerprint: codeFingerprint(readFileSync(join(folder, output))),
        seconds: (Date.now() - started) / 1000,
      };

      const listed = existsSync(listing)
        ? prerequisites(readFileSync(listing, "utf8")).map((path) => resolve(cwd, path))
        : undefined;
      // A name that the listing has garbled could never be seen to change.
      const read = job.selfContained ? [] : listed?.every(isFile) ? listed : scannedInputs(unit, command);
      if (!read) return { entry };
      const inputs = unique([
        unit.source,
        ...read,
        ...(job.alsoReads ?? []),
        ...pathsNamedBy(command.options, command.directory).filter(isFile),
      ]);
      const hashed: Inputs = inputs.map((path) => [path, this.hashes.asReadSince(path, started)]);
      return { entry: this.cache.add(key, entry, hashed, foldersSearched(unit, command)) };
    } finally {
      for (const name of readdirSync(temporary)) removeTree(join(temporary, name));
      this.emptied.push(temporary);
    }
  }
}

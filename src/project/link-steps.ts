import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { groupBy, present, unique } from "../model/collections.js";
import { inputsOf, type LinkStep, type ProgramEdit } from "../model/link-step.js";
import type { Invocation, Option } from "../model/unit.js";
import type { Dialect } from "../toolchain/dialect.js";
import { gnuDialect } from "../toolchain/gnu-dialect.js";
import type { PathNames } from "./canonical.js";
import type { ArchiveAction, FileAction } from "./file-commands.js";
import { markInputs } from "./link-inputs.js";
import type { Project } from "./project.js";

/** A step whose inputs are not yet told from its other arguments, since they may be described after it. */
interface Pending extends Invocation {
  kind: LinkStep["kind"];
  options: readonly Option[];
  dialect: Dialect;
  isAr?: boolean;
  isThin?: boolean;
  edits?: readonly ProgramEdit[];
  strict?: readonly Option[];
}

/** Collects a project's link steps, and follows their files through moves, copies and archives. */
export class LinkStepList {
  private readonly pending = new Map<string, Pending>();
  /** The file that each copy or extracted member came from. */
  private readonly origins = new Map<string, string>();

  constructor(private readonly paths: PathNames) {}

  has(path: string): boolean {
    return this.pending.has(path) || this.origins.has(path);
  }

  add(output: string, step: Pending): void {
    this.origins.delete(output);
    this.pending.set(output, step);
  }

  /** Returns whether the action concerned an archive of the build. */
  addArchiveAction(invocation: Invocation, { kind, archive, members, isThin }: ArchiveAction): boolean {
    const output = this.paths.file("/", archive);
    const held =
      this.pending
        .get(this.originOf(output))
        ?.options.flat()
        .filter((word) => !word.startsWith("-")) ?? [];
    if (kind === "extract") {
      for (const member of held) {
        const wanted = members.length === 0 || members.includes(basename(member));
        if (wanted) this.origins.set(this.paths.file(invocation.directory, basename(member)), member);
      }
      return held.length > 0;
    }
    const given = members.map((member) => this.originOf(this.paths.file(invocation.directory, member)));
    const byName = groupBy(kind === "append" ? [] : given, (member) => basename(member));
    const kept = held.flatMap((member) => {
      const replacement = byName.get(basename(member))?.shift();
      return replacement && kind === "delete" ? [] : (replacement ?? member);
    });
    const all = unique([...kept, ...(kind === "delete" ? [] : given)]);
    this.add(output, {
      ...invocation,
      kind: "archive",
      isAr: true,
      isThin,
      dialect: gnuDialect,
      options: all.map((member) => [member]),
    });
    return true;
  }

  /** The paths are canonical, and `from` is a file that the build has made. */
  addFileAction(action: FileAction): void {
    const step = this.pending.get(action.from);
    if (action.kind === "remove") {
      if (step?.isAr) this.pending.delete(action.from);
    } else if (action.kind === "move" && step) {
      this.pending.delete(action.from);
      this.add(action.to, step);
    } else if (this.originOf(action.from) !== action.to) {
      this.origins.set(action.to, this.originOf(action.from));
    }
  }

  isLinked(path: string): boolean {
    return ["program", "library"].includes(this.pending.get(path)?.kind ?? "");
  }

  addEdit(path: string, edit: ProgramEdit): void {
    const step = present(this.pending.get(path));
    this.pending.set(path, { ...step, edits: [...(step.edits ?? []), edit] });
  }

  isArchive(path: string): boolean {
    return this.pending.get(path)?.isAr ?? false;
  }

  get unbuiltPrograms(): string[] {
    return [...this.pending].flatMap(([output, { kind }]) => (kind === "program" && !existsSync(output) ? output : []));
  }

  /** `links` are the steps that the user has built, and all that those need. */
  steps(objects: ReadonlySet<string>): Pick<Project, "links" | "unbuiltLinks"> {
    const copies = groupBy(this.origins, ([, origin]) => origin);
    const all = new Map<string, LinkStep>();
    for (const [output, { options, dialect, isThin, ...step }] of this.pending) {
      const made = (path: string): string | undefined => {
        const named = this.paths.file("/", path);
        const names = [named, this.originOf(named), ...(existsSync(named) ? [this.originOf(realpathSync(named))] : [])];
        return names.find((name) => name !== output && (objects.has(name) || this.pending.has(name)));
      };
      const locations = [output, ...(copies.get(output) ?? []).map(([copy]) => copy)]
        .filter(existsSync)
        .map((location) => realpathSync(location));
      all.set(output, {
        ...step,
        output,
        locations: unique(locations),
        arguments: markInputs(isThin ? this.flattened(options) : options, step.directory, dialect, made),
      });
    }
    const built = new Set([...all.values()].filter((step) => step.locations.length > 0 && inputsOf(step).length > 0));
    for (const step of built) {
      for (const needed of inputsOf(step).flatMap((input) => all.get(input) ?? [])) built.add(needed);
    }
    const steps = [...all.values()];
    return {
      links: steps.filter((step) => built.has(step)),
      unbuiltLinks: steps.filter((step) => !built.has(step) && inputsOf(step).length > 0),
    };
  }

  private flattened(members: readonly Option[], within: readonly string[] = []): Option[] {
    return members.flatMap((member) => {
      const [path = ""] = member;
      const inner = within.includes(path) ? undefined : this.pending.get(path);
      return inner?.isAr ? this.flattened(inner.options, [...within, path]) : [member];
    });
  }

  private originOf(path: string): string {
    return this.origins.get(path) ?? path;
  }
}

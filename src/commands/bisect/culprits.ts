import { faultOf, spelled } from "../../diagnose/cause.js";
import type { Case } from "../../diagnose/diagnose.js";
import { LINK } from "../../locate/file-space.js";
import { type Finding, isCrash, unitsOf, withLoop } from "../../model/culprit.js";
import { pathOfSource } from "../../locate/functions/definitions.js";
import { shownPath } from "../../model/paths.js";
import type { Culprit, Fault, Member } from "../../model/report.js";
import { layoutOfBuild } from "../../project/build-layout.js";
import { flagsWorkaround } from "../../project/fragments.js";
import { CulpritIds } from "./culprit-id.js";
import type { Workspace } from "../../session/workspace.js";

const MOST_FRAMES = 12;

export function membersOf({ parts, mix }: Finding, cwd: string): Member[] {
  const units = parts.map(({ unit, site }): Member => ({
    kind: "unit",
    file: shownPath(unit.source, cwd),
    object: shownPath(unit.object, cwd),
    ...site,
  }));
  return mix.link === "bad" ? [...units, { kind: "link" }] : units;
}

export function culpritOf({ finding: found, facts }: Case, ids: CulpritIds, workspace: Workspace): Culprit {
  const { cwd } = workspace;
  const finding = facts?.loop ? withLoop(found, facts.loop.part, facts.loop.line) : found;
  const { parts, mix, run, inseparable, evidence } = finding;
  const names = parts.map(({ unit, site }) =>
    [ids.nameOf(unit), ...(site.among ?? [site.function ?? []].flat())].join(":"),
  );
  const backtrace = (facts?.frames ?? finding.frames)?.slice(0, MOST_FRAMES).map(({ name, position }) => {
    const file = position && parts[0] && shownPath(pathOfSource(position.file, parts[0].unit), cwd);
    return position ? `${name} at ${file ?? position.file}:${position.line}` : name;
  });
  const runs = evidence.fails + evidence.passes;
  return {
    id: ids.idOf(mix.link === "bad" ? [...names, ids.nameOf(LINK)] : names),
    confirmed: true,
    members: membersOf(finding, cwd),
    ...(inseparable && { inseparable }),
    tests: run.tests,
    failure: { ending: run.ending, detail: run.detail, log: run.log, backtrace },
    flaky: evidence.passes > 0 ? { failures: evidence.fails, runs, rate: evidence.fails / runs } : undefined,
    cause: facts && {
      fault: faultOf(facts, isCrash(run)),
      evidence: facts.evidence,
      cure: facts.cure && spelled(facts.cure),
      trigger: facts.trigger && spelled(facts.trigger),
      pass: facts.pass?.name,
      workaround:
        facts.workaround ??
        (facts.cure && flagsWorkaround(layoutOfBuild(workspace.project), unitsOf(finding), facts.cure.flat(), cwd)),
      parallelLoops: facts.parallelLoops,
    },
  };
}

const FAULTS: Record<Fault, string> = {
  source: "your code",
  compiler: "the compiler",
  flags: "the flags",
  race: "a race",
  unknown: "not decided",
};

/** `your code, loop at line 19, pass vect`. */
export function causeInBrief({ finding, facts = { evidence: [] } }: Case): string {
  const loop = facts.loop?.line ?? finding.parts.find(({ site }) => site.loop)?.site.loop;
  const details = [loop && `loop at line ${loop}`, facts.pass && `pass ${facts.pass.name}`].filter(Boolean);
  return [FAULTS[faultOf(facts, isCrash(finding.run))], ...details].join(", ");
}

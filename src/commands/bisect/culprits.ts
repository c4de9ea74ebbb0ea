import { faultOf, spelled } from "../../diagnose/cause.js";
import type { Case } from "../../diagnose/diagnose.js";
import { LINK } from "../../locate/file-space.js";
import { pathOfSource } from "../../locate/functions/definitions.js";
import { type Culprit, isCrash, unitsOf, withLoop } from "../../model/culprit.js";
import { shownPath } from "../../model/paths.js";
import type { CulpritRecord, Fault, MemberRecord } from "../../model/report.js";
import { layoutOfBuild } from "../../project/build-layout.js";
import { flagsWorkaround } from "../../project/fragments.js";
import type { Workspace } from "../../session/workspace.js";
import type { CulpritIds } from "./culprit-id.js";

const MOST_FRAMES = 12;

export function membersOf({ members, mix }: Culprit, cwd: string): MemberRecord[] {
  const units = members.map(({ unit, site }): MemberRecord => ({
    kind: "unit",
    file: shownPath(unit.source, cwd),
    object: shownPath(unit.object, cwd),
    ...site,
  }));
  return mix.link === "bad" ? [...units, { kind: "link" }] : units;
}

export function culpritOf({ culprit: found, facts }: Case, ids: CulpritIds, workspace: Workspace): CulpritRecord {
  const { cwd } = workspace;
  const culprit = facts?.loop ? withLoop(found, facts.loop.member, facts.loop.line) : found;
  const { members, mix, run, inseparable, counts } = culprit;
  const names = members.map(({ unit, site }) =>
    [ids.nameOf(unit), ...(site.among ?? [site.function ?? []].flat())].join(":"),
  );
  const backtrace = (facts?.frames ?? culprit.frames)?.slice(0, MOST_FRAMES).map(({ name, position }) => {
    const file = position && members[0] && shownPath(pathOfSource(position.file, members[0].unit), cwd);
    return position ? `${name} at ${file ?? position.file}:${position.line}` : name;
  });
  const runs = counts.fails + counts.passes;
  return {
    id: ids.idOf(mix.link === "bad" ? [...names, ids.nameOf(LINK)] : names),
    confirmed: true,
    members: membersOf(culprit, cwd),
    ...(inseparable && { inseparable }),
    tests: run.tests,
    failure: { ending: run.ending, detail: run.detail, log: run.log, backtrace },
    flaky: counts.passes > 0 ? { failures: counts.fails, runs, rate: counts.fails / runs } : undefined,
    cause: facts && {
      fault: faultOf(facts, isCrash(run)),
      evidence: facts.evidence,
      cure: facts.cure && spelled(facts.cure),
      trigger: facts.trigger && spelled(facts.trigger),
      pass: facts.pass?.name,
      workaround:
        facts.workaround ??
        (facts.cure && flagsWorkaround(layoutOfBuild(workspace.project), unitsOf(culprit), facts.cure.flat(), cwd)),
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
export function causeInBrief({ culprit, facts = { evidence: [] } }: Case): string {
  const loop = facts.loop?.line ?? culprit.members.find(({ site }) => site.loop)?.site.loop;
  const details = [loop && `loop at line ${loop}`, facts.pass && `pass ${facts.pass.name}`].filter(Boolean);
  return [FAULTS[faultOf(facts, isCrash(culprit.run))], ...details].join(", ");
}

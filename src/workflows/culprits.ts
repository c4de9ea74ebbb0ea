import { LINK } from "../levels/file.js";
import type { Finding } from "../levels/finding.js";
import { shownPath } from "../model/paths.js";
import type { Culprit, Member } from "../model/report.js";
import type { CulpritIds } from "./culprit-id.js";

export function membersOf({ parts, mix }: Finding, cwd: string): Member[] {
  const units = parts.map(({ unit, site }): Member => ({
    kind: "unit",
    file: shownPath(unit.source, cwd),
    object: shownPath(unit.object, cwd),
    ...site,
  }));
  return mix.link === "bad" ? [...units, { kind: "link" }] : units;
}

export function culpritOf(finding: Finding, ids: CulpritIds, cwd: string): Culprit {
  const { parts, mix, run, inseparable } = finding;
  const names = parts.map(({ unit, site }) =>
    [ids.nameOf(unit), ...(site.among ?? [site.function ?? []].flat())].join(":"),
  );
  return {
    id: ids.idOf(mix.link === "bad" ? [...names, ids.nameOf(LINK)] : names),
    confirmed: true,
    members: membersOf(finding, cwd),
    ...(inseparable && { inseparable }),
    tests: run.tests,
    failure: { ending: run.ending, detail: run.detail, log: run.log },
  };
}

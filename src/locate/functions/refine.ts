// A guilty function's machine code holds all that was inlined into it. This looks inside, by searching those
// functions again with inlining off.

import { allEnded, unique } from "../../model/collections.js";
import type { Unit } from "../../model/unit.js";
import { type Finding, type Part, within } from "../../model/culprit.js";
import type { Lab } from "../../session/lab.js";
import { type FunctionGroup, searchFunctions } from "./function-search.js";
import { contentsOf } from "./inlining.js";
import { type FunctionItem, functionSpace, itemName } from "./mixer.js";
import { ObjectMixer } from "./object-mixer.js";

interface Host {
  item: FunctionItem;
  part: Part;
  own: FunctionItem[];
  inlined: FunctionItem[];
}

/** `apartOf` gives a unit's mixer without inlining, if it has one. `held` are the members that were not mixed. */
export async function refine(
  lab: Lab,
  parent: Finding,
  groups: readonly FunctionGroup[],
  held: readonly Part[],
  apartOf: (unit: Unit) => Promise<ObjectMixer | undefined>,
): Promise<Finding[]> {
  const hostOf = async (item: FunctionItem): Promise<Host> => {
    const { mixer } = item;
    const apart = mixer instanceof ObjectMixer && mixer.round !== "split" ? await apartOf(mixer.unit) : undefined;
    const contents = apart ? contentsOf(item, mixer as ObjectMixer, apart) : { own: [], inlined: [] };
    return { item, part: await mixer.partOf(item), ...contents };
  };
  const hostsOf = new Map<FunctionGroup, Host[]>();
  for (const group of groups) hostsOf.set(group, await allEnded(group.items.map(hostOf)));
  const insideOf = ({ own, inlined }: Host): FunctionItem[] => [...own, ...inlined];
  const sourceFunctions = (host: Host): number => unique(insideOf(host).map(itemName)).length;
  const divisible = [...hostsOf.values()].filter(
    (hosts) => hosts.every(({ own }) => own.length > 0) && hosts.some((host) => sourceFunctions(host) > 1),
  );

  const suspects = new Set(divisible.flat().flatMap(insideOf));
  const mixers = unique([...suspects].map(({ mixer }) => mixer));
  const items = mixers.flatMap(({ differing }) => differing).filter((item) => suspects.has(item));
  const { groups: finer = [] } = await searchFunctions(lab, parent, functionSpace(parent.mix, mixers, items));

  const findings: Finding[] = [];
  const explained = new Set<readonly Host[]>();
  for (const { items: guilty, ...evidence } of finer) {
    const holders = [...hostsOf.values()].filter((hosts) =>
      guilty.every((item) => hosts.some((host) => insideOf(host).includes(item))),
    );
    if (holders.length === 0) continue;
    for (const hosts of holders) explained.add(hosts);
    const partOf = async (item: FunctionItem): Promise<Part> => {
      const around = holders.flat().filter((host) => insideOf(host).includes(item));
      const { unit, site } = await item.mixer.partOf(item);
      const host = around.find(({ own }) => !own.includes(item))?.part.site.function;
      return {
        unit,
        site: { ...site, inlinedInto: host === site.function ? undefined : host },
        symbols: unique(around.flatMap(({ part }) => part.symbols ?? [])),
      };
    };
    findings.push(within(parent, { ...evidence, parts: [...(await allEnded(guilty.map(partOf))), ...held] }));
  }
  for (const [{ mix, run, inseparable, evidence }, hosts] of hostsOf) {
    if (explained.has(hosts)) continue;
    const parts = hosts.map(({ part, inlined }) => {
      const names = unique(inlined.flatMap((item) => item.names)).filter((name) => name !== part.site.function);
      return { ...part, site: { ...part.site, inlined: names.length > 0 ? names : undefined } };
    });
    findings.push(within(parent, { mix, run, inseparable, evidence, parts: [...parts, ...held] }));
  }
  return findings;
}

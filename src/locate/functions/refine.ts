// A guilty function's machine code holds all that was inlined into it. This looks inside, by searching those
// functions again with inlining off.

import { allEnded, unique } from "../../model/collections.js";
import { type Culprit, type Member, within } from "../../model/culprit.js";
import type { Unit } from "../../model/unit.js";
import type { Session } from "../../session/session.js";
import { type FunctionGroup, searchFunctions } from "./function-search.js";
import { contentsOf } from "./inlining.js";
import { type FunctionItem, functionSpace, itemName } from "./mixer.js";
import { ObjectMixer } from "./object-mixer.js";

interface Host {
  item: FunctionItem;
  member: Member;
  own: FunctionItem[];
  inlined: FunctionItem[];
}

/** `apartOf` gives a unit's mixer without inlining, if it has one. `held` are the members that were not mixed. */
export async function refine(
  session: Session,
  parent: Culprit,
  groups: readonly FunctionGroup[],
  held: readonly Member[],
  apartOf: (unit: Unit) => Promise<ObjectMixer | undefined>,
): Promise<Culprit[]> {
  const hostOf = async (item: FunctionItem): Promise<Host> => {
    const { mixer } = item;
    const apart = mixer instanceof ObjectMixer && mixer.isolation !== "split" ? await apartOf(mixer.unit) : undefined;
    const contents = apart ? contentsOf(item, mixer as ObjectMixer, apart) : { own: [], inlined: [] };
    return { item, member: await mixer.memberOf(item), ...contents };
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
  const { groups: finer = [] } = await searchFunctions(session, parent, functionSpace(parent.mix, mixers, items));

  const culprits: Culprit[] = [];
  const explained = new Set<readonly Host[]>();
  for (const { items: guilty, ...counts } of finer) {
    const holders = [...hostsOf.values()].filter((hosts) =>
      guilty.every((item) => hosts.some((host) => insideOf(host).includes(item))),
    );
    if (holders.length === 0) continue;
    for (const hosts of holders) explained.add(hosts);
    const memberOf = async (item: FunctionItem): Promise<Member> => {
      const around = holders.flat().filter((host) => insideOf(host).includes(item));
      const { unit, site } = await item.mixer.memberOf(item);
      const host = around.find(({ own }) => !own.includes(item))?.member.site.function;
      return {
        unit,
        site: { ...site, inlinedInto: host === site.function ? undefined : host },
        symbols: unique(around.flatMap(({ member }) => member.symbols ?? [])),
      };
    };
    culprits.push(within(parent, { ...counts, members: [...(await allEnded(guilty.map(memberOf))), ...held] }));
  }
  const unexplained = [...hostsOf].filter(([, hosts]) => !explained.has(hosts));
  for (const helper of unique(unexplained.flatMap(([, hosts]) => hosts.flatMap(({ inlined }) => inlined)))) {
    const users = unexplained.filter(
      ([, hosts]) => !explained.has(hosts) && hosts.some((host) => insideOf(host).includes(helper)),
    );
    const common = unique(users.flatMap(([, hosts]) => hosts.flatMap(insideOf))).filter((item) =>
      users.every(([, hosts]) => hosts.some((host) => insideOf(host).includes(item))),
    );
    // Callers that fail only with inlining, and that take in just one function in common, have their fault from it.
    const alone = users.find(([, hosts]) => hosts.length === 1);
    if (users.length < 2 || common.length > 1 || !alone) continue;
    for (const [, hosts] of users) explained.add(hosts);
    const callers = [alone, ...users].flatMap(([, hosts]) => hosts.filter(({ inlined }) => inlined.includes(helper)));
    const [inlinedInto, ...others] = unique(callers.flatMap(({ member }) => member.site.function ?? []));
    const { unit, site } = await helper.mixer.memberOf(helper);
    const member = {
      unit,
      site: { ...site, inlinedInto, alsoInlinedInto: others },
      symbols: alone[1][0]?.member.symbols,
    };
    const { mix, run, counts } = alone[0];
    culprits.push(within(parent, { mix, run, counts, members: [member, ...held] }));
  }
  for (const [{ mix, run, inseparable, counts }, hosts] of hostsOf) {
    if (explained.has(hosts)) continue;
    const members = hosts.map(({ member, inlined }) => {
      const names = unique(inlined.flatMap((item) => item.names)).filter((name) => name !== member.site.function);
      return { ...member, site: { ...member.site, inlined: names.length > 0 ? names : undefined } };
    });
    culprits.push(within(parent, { mix, run, inseparable, counts, members: [...members, ...held] }));
  }
  return culprits;
}

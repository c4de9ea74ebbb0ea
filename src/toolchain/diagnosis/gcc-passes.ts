// GCC has no limit on its passes, but it can switch each off. A limit is made by switching off all that come later.

import { unique } from "../../model/collections.js";
import { optionsFrom } from "../options.js";
import type { Pass, PassMethod } from "./diagnosis.js";

/** The passes that GCC can do without. Switching off most others crashes it. */
const OPTIONAL = {
  tree: `evrp ccp forwprop ethread e?sra fre mergephi dse cddce dce phiopt tailr tailc iftoswitch switchconv fnsplit
    cunrolli? backprop phiprop thread(full)? vrp copyprop ifcombine ch dom isolate-paths reassoc bswap pre sink lim unswitch
    sccp lsplit lversion unrolljam ivcanon ldist linterchange vect pcom slp aprefetch ivopts recip slsr split-paths tracer
    strlen widening_mul store-merging uncprop cselim cdce nrv modref local-pure-const`,
  ipa: "cp sra icf",
  rtl: `cse fwprop cprop hoist store_motion cse_local ce loop2_invariant
    loop2_unroll loop2_doloop web dse auto_inc_dec ud_dce combine sched gcse ree cmpelim peephole rnreg cprop_hardreg rtl_dce`,
};
const IS_OPTIONAL = new RegExp(
  `^(${Object.entries(OPTIONAL)
    .map(([kind, names]) => `${kind}-(${names.replace(/\s+/g, "|")})`)
    .join("|")})\\d*$`,
);
const COUNTERS: Readonly<Record<string, string>> = { vect: "vect_loop" };

function passOf(listed: string, at: number): Pass {
  const name = listed.replace(/^\w+-/, "");
  const counter = COUNTERS[name];
  return {
    name,
    number: at + 1,
    isLate: listed.startsWith("rtl-"),
    counter: counter ? { name: counter, limit: (most) => [`-fdbg-cnt=${counter}:${most}`] } : undefined,
    // If-conversion leaves marks that only the vectoriser removes.
    off: optionsFrom(`-fdisable-${listed}${name === "vect" ? " -fdisable-tree-ifcvt" : ""}`),
  };
}

export const gccPasses: PassMethod = {
  listing: [["-fdump-passes"]],
  read: (messages) =>
    unique([...messages.matchAll(/^ +(\S+) *: +ON$/gm)].map(([, name = ""]) => name))
      .filter((name) => IS_OPTIONAL.test(name))
      .map(passOf),
  limit: (passes, most) => passes.slice(most).flatMap(({ off = [] }) => off),
  remarks: [["-fopt-info-optimized"]],
  ir: { form: "gimple", options: [["-fdump-tree-optimized=stderr"], ["-fdump-noaddr"]] },
  assembly: [["-S"]],
};

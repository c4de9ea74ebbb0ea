// GCC has no limit on its passes, but it can switch each off. A limit is made by switching off all that come later.

import { unique } from "../../model/collections.js";
import { optionsFrom } from "../options.js";
import type { Pass, PassMethod } from "./diagnosis.js";

/** These only set up, tidy or lower for others. It saves compiles to know them: any other that GCC needs shows by a crash. */
const BOOKKEEPING = /init|done|finish|lower|fix_loops|ompexp|objsz|fab\d|subreg|stdarg|ifcvt|crited|^rtl-split/;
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

interface Row {
  name: string;
  isOn: boolean;
  /** The rows of the passes that it belongs to. */
  above: number[];
}

function rowsOf(listing: string): Row[] {
  const open: { at: number; depth: number }[] = [];
  return [...listing.matchAll(/^( +)(\S.*?) *: +(ON|OFF)\b/gm)].map(([, indent = "", name = "", state], at) => {
    while ((open.at(-1)?.depth ?? -1) >= indent.length) open.pop();
    const above = open.map((each) => each.at);
    open.push({ at, depth: indent.length });
    return { name, isOn: state === "ON", above };
  });
}

/** A pass is optional if an unoptimised compile does without it. One that only holds others is not counted. */
function optionalPasses(listing: string, unoptimised = ""): Pass[] {
  const [rows, without] = [rowsOf(listing), rowsOf(unoptimised)];
  const isAdded = (at: number): boolean => rows[at]?.isOn === true && without[at]?.isOn === false;
  const holdsOthers = (at: number): boolean => rows[at + 2]?.above.includes(at) === true;
  const optional = rows.filter(
    ({ name, isOn, above }, at) =>
      isOn &&
      /^(tree|ipa|rtl)-\S+$/.test(name) &&
      [...above, at].some(isAdded) &&
      !holdsOthers(at) &&
      !BOOKKEEPING.test(name),
  );
  return unique(optional.map(({ name }) => name)).map(passOf);
}

export const gccPasses: PassMethod = {
  listing: [["-fdump-passes"]],
  listingWithout: [["-fdump-passes"], ["-O0"]],
  read: optionalPasses,
  limit: (passes, most) => passes.slice(most).flatMap(({ off = [] }) => off),
  remarks: [["-fopt-info-optimized"]],
  ir: { form: "gimple", options: [["-fdump-tree-optimized=stderr"], ["-fdump-noaddr"]] },
  assembly: [["-S"]],
};

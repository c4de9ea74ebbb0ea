// GCC lists the state of every option under given flags, so the difference between two levels can be spelt out.

import { present, unique } from "../../model/collections.js";
import { spelling } from "../dialect.js";
import { levelOf, optionsFrom } from "../options.js";
import type { Diagnosis } from "./diagnosis.js";
import { onlyIn, undoing } from "./remedies.js";

/** The comma form of `--help=` would list only what the classes share. */
const LISTING = ["-Q", "--help=optimizers", "--help=params", "--help=target"];
/** Listed, but refused or misreported. */
const UNUSABLE = /^-f(unroll-completely-grow-size|excess-precision=|lifetime-dse=)/;
/** These only optimise, although they are listed as on at `-O0` too. Others of that kind change the language or the ABI. */
const OPTIMISES =
  /^-f(tree-|ipa-|inline-|loop-|gcse|cse-|schedule-insns|peephole|optimize-|dse|dce|if-conv|thread-jumps|store-merging|expensive|code-hoisting|forward-propagate|move-loop|ssa-|split-(paths|loops|wide)|isolate|devirtualize|crossjumping|reorder-blocks|(early|partial)-inlining|ivopts|unswitch|peel|predictive|version-loops|unroll-loops|omit-frame|toplevel-reorder|merge-constants|caller-saves|shrink-wrap|cprop|combine-stack|compare-elim|ree$)/;
const BROAD = ["-fno-tree-loop-optimize", "-fno-inline", "-fno-builtin", "-fno-frontend-optimize"];
const OF_FORTRAN_FAST = optionsFrom("-fno-protect-parens -fstack-arrays");

/** Each option's name, and the word that gives it its present state. */
export function optionStates(listing: string): Map<string, string> {
  const states = new Map<string, string>();
  for (const [, name = "", valued, state = ""] of listing.matchAll(
    /^ {2}(-(?:-param=|[fm])[\w.+-]+)(=\S*)?[ \t]+(\S+)$/gm,
  )) {
    if (UNUSABLE.test(name + (valued ?? ""))) continue;
    if (valued && /^[\w.+-]+$/.test(state) && !state.startsWith("-f")) states.set(`${name}=`, `${name}=${state}`);
    else if (!valued && state === "[enabled]") states.set(name, name);
    else if (!valued && state === "[disabled]") states.set(name, undoing([name])?.[0] ?? name);
  }
  return states;
}

export const gccSettings: Diagnosis["settings"] = async (options, ask) =>
  optionStates(
    await ask([
      ...options.filter(([name = ""]) => /^-([Om]|-param|f(?!plugin|profile))/.test(name)).flat(),
      ...LISTING,
    ]),
  );

export const gccSwitches: Diagnosis["switches"] = async (good, bad, ask) => {
  const [before, after] = [await gccSettings(good, ask), await gccSettings(bad, ask)];
  // The processor as a whole is the broadest switch, so it comes last. Many extensions bring FMA, the one that changes results.
  const breadth = (name: string): number =>
    name === "-mfma" ? -1 : /^-m(arch|tune)=/.test(name) ? 2 : Number(/^-m(avx512|amx)/.test(name));
  const changed = [...after.keys()]
    .filter((name) => before.has(name) && before.get(name) !== after.get(name))
    .sort((a, b) => breadth(a) - breadth(b));
  const named = onlyIn(bad, good);
  const unlisted = spelling(levelOf(bad) ?? []) === "-Ofast" ? OF_FORTRAN_FAST : [];
  const unoptimised = await gccSettings([...bad, ["-O0"]], ask);
  const enabled = [...after]
    .filter(([name, word]) => name === word && (unoptimised.get(name) !== word || OPTIMISES.test(name)))
    .flatMap(([name]) => undoing([name]) ?? []);
  return {
    triggers: [...changed.map((name) => [present(after.get(name))]), ...unlisted, ...named],
    undoings: [
      ...changed.map((name) => [present(before.get(name))]),
      ...named.map(undoing).filter((option) => option !== undefined),
    ],
    others: unique([...enabled.filter((word) => !BROAD.includes(word)), ...BROAD]).map((word) => [word]),
  };
};

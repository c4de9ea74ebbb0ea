/** What the experiments on one culprit have shown so far. The verdict is drawn from these alone. */
export interface Facts {
  /** Each check and its result, in the order in which they were made. */
  evidence: string[];
  cure?: readonly Option[];
  /** What the cure means, if it is one that explains. */
  remedy?: Remedy;
  trigger?: readonly Option[];
  pass?: Pass;
  loop?: { member: Member; line: number };
  ir?: IrChange;
  /** A check or the compiler itself has shown undefined behaviour in the culprit. */
  undefinedBehaviour?: boolean;
  /** Every check of its compiler ran, and neither they nor a warning found anything in the file. */
  isClean?: boolean;
  /** Another compiler does the same work on it, and passes. */
  isVouchedFor?: boolean;
  /** Set by the checks that settle the question by themselves. */
  fault?: Fault;
  workaround?: Workaround;
  parallelLoops?: Cause["parallelLoops"];
  frames?: readonly Frame[];
}

import { join as shellLine } from "shlex";
import type { Cause, Fault, Workaround } from "../model/report.js";
import type { Option } from "../model/unit.js";
import type { Pass } from "../toolchain/diagnosis/diagnosis.js";
import { relaxesArithmetic, type Remedy } from "../toolchain/diagnosis/remedies.js";
import type { Member } from "../model/culprit.js";
import type { Frame } from "../locate/places.js";
import type { IrChange } from "./ir-change.js";

export const spelled = (options: readonly Option[]): string => shellLine(options.flat());

/** A cure alone proves nothing, and neither do clean checks. */
export function faultOf(facts: Facts, crashes: boolean): Fault {
  const { fault, remedy, trigger, undefinedBehaviour, isClean, isVouchedFor } = facts;
  if (fault) return fault;
  const permitted = remedy?.points === "flags" || (trigger?.every(relaxesArithmetic) ?? false);
  // Giving up fast arithmetic also stops vectorisation, which can hide a crash that has another cause.
  if (permitted && !(undefinedBehaviour && crashes)) return "flags";
  if (undefinedBehaviour) return "source";
  return isClean && isVouchedFor ? "compiler" : "unknown";
}

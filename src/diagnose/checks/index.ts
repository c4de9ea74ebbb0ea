// The checks in the order in which they run. Those that decide the verdict come first, so that a search that is stopped,
// or runs out of its budget, keeps what matters most.

import type { Check } from "../check.js";
import { annotation } from "./annotation.js";
import { backwards } from "./backwards.js";
import { crash } from "./crash.js";
import { cure, cureByPass } from "./cure.js";
import { declarations } from "./declarations.js";
import { hang } from "./hang.js";
import { oneThreadInSource } from "./one-thread-in-source.js";
import { openMpMacro } from "./openmp-macro.js";
import { otherCompilers, otherSanitizer } from "./other-compilers.js";
import { parallelLoopList } from "./parallel-loops.js";
import { guiltyPass } from "./pass.js";
import { recursive } from "./recursive.js";
import { reductions, rounding } from "./reductions.js";
import { repeatability } from "./repeatability.js";
import { bounds, sanitizers } from "./sanitizers.js";
import { simd } from "./simd.js";
import { threadSanitizer } from "./thread-sanitizer.js";
import { threadStacks } from "./thread-stacks.js";
import { trigger } from "./trigger.js";
import { promises, unseenCode } from "./unchecked.js";
import { unsetVariables } from "./unset-variables.js";
import { varies } from "./varies.js";
import { warnings } from "./warnings.js";

export const OF_OPTIMISATION: readonly Check[] = [
  repeatability,
  crash,
  hang,
  cure,
  sanitizers,
  warnings,
  unsetVariables,
  guiltyPass,
  cureByPass,
  otherSanitizer,
  otherCompilers,
  unseenCode,
  declarations,
  promises,
  annotation,
  trigger,
];

/** For a parallel build that fails with one thread too. These look at what else its flag changes. */
export const OF_ONE_THREAD: readonly Check[] = [recursive, simd, openMpMacro];

/** For a parallel build that passes with one thread. These tell a race from rounding. */
export const OF_THREADS: readonly Check[] = [
  parallelLoopList,
  threadStacks,
  reductions,
  backwards,
  bounds,
  threadSanitizer,
  rounding,
  varies,
  oneThreadInSource,
];

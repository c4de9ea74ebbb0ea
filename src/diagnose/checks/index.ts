// The checks in the order in which they run. Those that decide the verdict come first, so that a search that is stopped,
// or runs out of its budget, keeps what matters most.

import type { Check } from "../check.js";
import { accessProbe, accessProbeFirst } from "./access-probe.js";
import { annotation } from "./annotation.js";
import { assertions, caughtCheck } from "./assertions.js";
import { attributes } from "./attributes.js";
import { backwards } from "./backwards.js";
import { crash } from "./crash.js";
import { cure, cureByPass } from "./cure.js";
import { declarations } from "./declarations.js";
import { evaluationOrder } from "./evaluation-order.js";
import { compilerCrash, cureOfTheBuild, lineOfTheError, refusedDeclarations } from "./failed-build.js";
import { hang } from "./hang.js";
import { inlineAssembly } from "./inline-assembly.js";
import { intentOut } from "./intent-out.js";
import { libraryAbort } from "./library-abort.js";
import { lifetime } from "./lifetime.js";
import { likeliestLine } from "./likeliest-line.js";
import { linkTimeTypes, linkTimeTypesFirst } from "./link-time-types.js";
import { argumentTypes } from "./lto/argument-types.js";
import { asmSymbols } from "./lto/asm-symbols.js";
import { passOfTheLink } from "./lto/pass.js";
import { ltoWorkaround } from "./lto/workaround.js";
import { wrappedCall } from "./lto/wrap.js";
import { markedLoops } from "./marked-loops.js";
import { oneThreadInSource } from "./one-thread-in-source.js";
import { openMpMacro } from "./openmp-macro.js";
import { otherCode } from "./other-code.js";
import { otherCompilers, otherSanitizer } from "./other-compilers.js";
import { parallelLoopList } from "./parallel-loops.js";
import { guiltyPass } from "./pass.js";
import { privateCopies } from "./private-copies.js";
import { recursive } from "./recursive.js";
import { reductions, rounding } from "./reductions.js";
import { repeatability } from "./repeatability.js";
import { bounds, sanitizers } from "./sanitizers.js";
import { setjmp } from "./setjmp.js";
import { simd } from "./simd.js";
import { stackLimit } from "./stack-limit.js";
import { threadSanitizer } from "./thread-sanitizer.js";
import { threadStacks } from "./thread-stacks.js";
import { trigger } from "./trigger.js";
import { twoDefinitions } from "./two-definitions.js";
import { promises, unseenCode } from "./unchecked.js";
import { unsetVariables } from "./unset-variables.js";
import { valgrind } from "./valgrind.js";
import { varies } from "./varies.js";
import { warnings } from "./warnings.js";
import { wholeProgramSanitizer } from "./whole-program.js";

export const OF_OPTIMISATION: readonly Check[] = [
  repeatability,
  crash,
  hang,
  libraryAbort,
  twoDefinitions,
  wrappedCall,
  asmSymbols,
  cure,
  argumentTypes,
  linkTimeTypesFirst,
  assertions,
  otherCode,
  caughtCheck,
  lifetime,
  accessProbeFirst,
  sanitizers,
  stackLimit,
  accessProbe,
  warnings,
  unsetVariables,
  setjmp,
  inlineAssembly,
  markedLoops,
  attributes,
  evaluationOrder,
  intentOut,
  otherSanitizer,
  linkTimeTypes,
  wholeProgramSanitizer,
  valgrind,
  ltoWorkaround,
];

/** These follow. They explain a verdict that is proved, and look at the compiler if none is. */
export const OF_THE_COMPILER: readonly Check[] = [
  guiltyPass,
  passOfTheLink,
  cureByPass,
  otherCompilers,
  unseenCode,
  declarations,
  promises,
  likeliestLine,
  annotation,
  trigger,
];

/** For a mix that does not compile or link. */
export const OF_A_FAILED_BUILD: readonly Check[] = [
  compilerCrash,
  wrappedCall,
  asmSymbols,
  refusedDeclarations,
  lineOfTheError,
  ltoWorkaround,
  cureOfTheBuild,
];

/** For a parallel build that fails with one thread too. These look at what else its flag changes. */
export const OF_ONE_THREAD: readonly Check[] = [recursive, privateCopies, markedLoops, simd, openMpMacro];

/** For a parallel build that passes with one thread. These tell a race from rounding. */
export const OF_THREADS: readonly Check[] = [
  parallelLoopList,
  threadStacks,
  reductions,
  backwards,
  bounds,
  threadSanitizer,
  privateCopies,
  rounding,
  varies,
  oneThreadInSource,
];

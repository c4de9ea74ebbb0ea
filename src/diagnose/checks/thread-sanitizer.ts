import { join } from "node:path";
import { present } from "../../model/collections.js";
import type { Mix } from "../../model/mix.js";
import { lackingArcher } from "../../toolchain/diagnosis/needs.js";
import { llvmOpenMpFolder } from "../../toolchain/llvm-tools.js";
import { optionsFrom } from "../../toolchain/options.js";
import { sanitizerReports } from "../../trial/instruments/sanitizers.js";
import { type Check, clean, noAnswer, proof } from "../check.js";
import { isProved } from "../verdict.js";

const EXIT_AFTER_A_REPORT = 66;

/** With libgomp ThreadSanitizer reports races in correct programs, so the threads must come from LLVM's runtime. */
export const threadSanitizer: Check = {
  id: "thread sanitizer",
  applies: ({ diagnosis }, { evidence }) => diagnosis?.seesRaces === true && !isProved(evidence),
  unavailable: lackingArcher,
  async run(subject) {
    const folder = present(llvmOpenMpFolder());
    const mix: Mix = {
      ...subject.mixOf("bad", () => ({ added: optionsFrom("-g -fsanitize=thread") })),
      linkOptions: [
        ...optionsFrom("-fsanitize=thread -Wl,--no-as-needed"),
        [`-L${folder}`],
        [`-Wl,-rpath,${folder}`],
        ["-lomp"],
      ],
      runEnv: { OMP_TOOL_LIBRARIES: join(folder, "libarcher.so") },
    };
    const { run, seen = [] } = await subject.session.observe(mix, sanitizerReports, {
      step: "check",
      mix: "with ThreadSanitizer",
    });
    const races = seen.filter(({ message }) => message === "data race");
    const at = races.flatMap(({ positions }) => positions).find((position) => subject.holds(position));
    if (at)
      return [
        proof("race", `ThreadSanitizer reports a data race at ${subject.placeOf(at)}.`, { at, mistake: "data-race" }),
      ];
    const isUnread =
      seen.length === 0 && run.termination?.kind === "exit" && run.termination.code === EXIT_AFTER_A_REPORT;
    const trouble = run.verdict === "skip" || isUnread ? run.ending : seen.find(({ isFinding }) => !isFinding)?.message;
    return [
      trouble
        ? noAnswer("race", `ThreadSanitizer gives no answer: ${trouble}.`)
        : clean("race", "ThreadSanitizer reports no race in it."),
    ];
  },
};

// The function as the compiler leaves it with the guilty pass and without. No later pass runs, so that is all that differs.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isCodeOf } from "../locate/extent.js";
import { allEnded } from "../model/collections.js";
import { functionsIn, renumbered, withoutNumbers } from "../source/ir-text.js";
import { runTool } from "../system/run-tool.js";
import type { Pass, PassMethod } from "../toolchain/diagnosis/diagnosis.js";
import type { Limit } from "./passes.js";
import type { Subject } from "./subject.js";

export interface IrChange {
  before: string;
  after: string;
  diff: string;
}

export async function irChange(
  subject: Subject,
  method: PassMethod,
  pass: Pass,
  limit: Limit,
): Promise<IrChange | undefined> {
  const { lead } = subject;
  const wanted = (symbol: string): boolean =>
    isCodeOf(symbol, lead) || symbol === lead.site.symbol || symbol === pass.on;
  const forms = [...(pass.isLate ? [] : [method.ir]), { form: "assembly" as const, options: method.assembly }];
  for (const { form, options } of forms) {
    const textAt = async (most: number): Promise<string> => {
      const made = await subject.compile([...limit(most), ...options], {
        output: `dump.${{ gimple: "o", llvm: "ll", assembly: "s" }[form]}`,
      });
      return made
        ? functionsIn(form === "gimple" ? made.messages() : readFileSync(made.path, "utf8"), form, wanted)
        : "";
    };
    const [old = "", now = ""] = await allEnded([textAt(pass.number - 1), textAt(pass.number)]);
    const marks = ["--unchanged-line-format==", "--old-line-format=-", "--new-line-format=+"];
    const [before, after] = renumbered(
      old,
      now,
      await diffOf(subject, withoutNumbers(old, form), withoutNumbers(now, form), marks),
      form,
    );
    if (before === after) continue;
    const labels = ["-u", "--label", `before ${pass.name}`, "--label", `after ${pass.name}`];
    return { before, after, diff: `${await diffOf(subject, before, after, labels)}\n` };
  }
  return undefined;
}

async function diffOf({ lab }: Subject, before: string, after: string, options: readonly string[]): Promise<string> {
  const cwd = lab.scratch.folder();
  writeFileSync(join(cwd, "before"), before);
  writeFileSync(join(cwd, "after"), after);
  return (await runTool(["diff", ...options, "before", "after"], { cwd })).stdout;
}

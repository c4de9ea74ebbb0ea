import type { Finding } from "../levels/finding.js";
import { findFunctions } from "../levels/functions/find-functions.js";
import type { Lab } from "../levels/lab.js";
import { listed } from "../model/wording.js";
import { memberName } from "../report/text.js";
import { membersOf } from "./culprits.js";
import type { Answer } from "./find-files.js";
import type { Round } from "./rounds.js";
import type { Workspace } from "./workspace.js";

/** Takes the guilty files as far down as the options ask. Each level's answer is shown as soon as it is known. */
export async function deepen({ options, work, emit, cwd }: Workspace, { prepared, answer }: Round): Promise<Answer> {
  const { builder, trials } = prepared;
  const notes = [...answer.notes];
  const lab: Lab = {
    builder,
    trials,
    scratch: work.scratch,
    searchOptions: { strategy: options.strategy, first: options.first },
    emit,
    note: (text) => void (notes.includes(text) || notes.push(text)),
  };
  if (options.depth === "file") return answer;

  const findings: Finding[] = [];
  for (const file of answer.findings) {
    const runsBefore = trials.bench.runner.runs;
    const found = await findFunctions(lab, file, options.functionMethod ?? "auto");
    findings.push(...found);
    if (found.includes(file)) continue;
    const text = listed(
      found.map((finding) => membersOf(finding, cwd).map(memberName).join(" + ")),
      3,
    );
    emit({ type: "answer", level: "function", text, runs: trials.bench.runner.runs - runsBefore });
  }
  return { ...answer, findings, notes };
}

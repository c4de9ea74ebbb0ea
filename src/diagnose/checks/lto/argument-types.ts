import { dirname } from "node:path";
import { fortranForm, isSameFile, sourceText } from "../../../locate/extent.js";
import { unique } from "../../../model/collections.js";
import type { Position } from "../../../model/position.js";
import type { Unit } from "../../../model/unit.js";
import { listed } from "../../../model/wording.js";
import { fortranStatements } from "../../../source/fortran-statements.js";
import { type Diagnostic, diagnostics } from "../../../toolchain/diagnosis/check-reports.js";
import { optionsFrom } from "../../../toolchain/options.js";
import { type Check, hint, isOpen, proof } from "../../check.js";
import { Subject } from "../../subject.js";

const STRICT = optionsFrom("-O0 -std=gnu -fno-allow-argument-mismatch -fmax-errors=0 -fno-diagnostics-show-caret");

/**
 * gfortran checks a call against its procedure only inside one file, so two members are compiled as one. Old code is
 * full of such calls that do no harm, so the cure must point there too. It costs no run.
 */
export const argumentTypes: Check = {
  id: "argument types",
  applies: (subject, known) => subject.session.plan.keepLto && isOpen("argument-type")(subject, known),
  async run(subject, { remedy }) {
    const { session, culprit } = subject;
    const units = unique(
      culprit.members
        .filter(({ unit, site }) => unit.language === "fortran" && !site.takesPart)
        .map(({ unit }) => unit),
    );
    const pairs = units.flatMap((unit, at) => units.slice(at + 1).map((other): [Unit, Unit] => [unit, other]));
    for (const [unit, other] of pairs) {
      const found = (await errorsTogether(subject, unit, other)).find(
        (error) => /^Type mismatch in argument/.test(error.text) && subject.holds(error),
      );
      if (!found) continue;
      const together = listed([unit, other].map(({ source }) => session.shown(source)));
      const text = `With ${together} as one file, gfortran finds at ${subject.placeOf(found)}: ${found.text.replace(" at (1)", "")}.`;
      const at = { file: found.file, line: found.line };
      const between = [at, ...calleeOf(subject, at, [unit, other])];
      return [
        (remedy?.mistakes?.includes("argument-type") ? proof : hint)("source", text, {
          at,
          between,
          mistake: "argument-type",
        }),
      ];
    }
    return [];
  },
};

/** The member that the statement calls, where it is defined. */
function calleeOf({ culprit }: Subject, at: Position, pair: readonly Unit[]): Position[] {
  const caller = pair.find(({ source }) => isSameFile(source, at.file));
  const form = caller && fortranForm(caller);
  const statement = form && fortranStatements(sourceText(caller), form).find(({ lastLine }) => at.line <= lastLine);
  return culprit.members.flatMap(({ unit, site: { function: name = "", line } }) =>
    unit !== caller && line !== undefined && statement?.text.split(/\W+/).includes(name)
      ? { file: unit.source, line }
      : [],
  );
}

async function errorsTogether({ session }: Subject, unit: Unit, other: Unit): Promise<Diagnostic[]> {
  const { compiler } = session.builder;
  const { family } = (await session.plan.compile(unit, "good")).toolchain;
  // A procedure that is reached through a module has been checked already.
  const usesModule =
    (await compiler.prerequisites(unit)).includes(other) || (await compiler.prerequisites(other)).includes(unit);
  if (family.backEnd !== "gcc" || usesModule || fortranForm(unit)?.fixed !== fortranForm(other)?.fixed) return [];
  const text = [unit, other].map((each) => `# 1 ${JSON.stringify(each.source)}\n${sourceText(each)}\n`).join("");
  const added = [...STRICT, [`-I${dirname(other.source)}`]];
  const messages = await compiler.messagesOf(unit, "good", {
    text,
    added,
    modules: await compiler.modulesRead(other, "good"),
  });
  return diagnostics(messages, "error|warning");
}

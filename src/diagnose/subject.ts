import type { Compiled, Variant } from "../build/compiler.js";
import type { PlannedCompile } from "../build/plan.js";
import { allEnded, present, remember } from "../model/collections.js";
import { BuildError } from "../model/errors.js";
import type { Change, Mix, Recipe } from "../model/mix.js";
import type { Verdict } from "../model/run.js";
import type { Option, Side, Unit } from "../model/unit.js";
import { count } from "../model/wording.js";
import type { Diagnosis } from "../toolchain/diagnosis/diagnosis.js";
import type { About } from "../trial/trials.js";
import { type Culprit, type Member, unitsOf, withRecipes } from "../model/culprit.js";
import { experiment, type Lab, passesFor } from "../session/lab.js";
import { spelled } from "./cause.js";

/** What passes in these steps is recommended to the user. Of many candidates one may pass by luck, so it runs again. */
const ADVISING = { steps: ["cure", "workaround"], leastRepeats: 2 };

/** One culprit, ready for experiments that compile it in other ways. */
export class Subject {
  readonly units: readonly Unit[];
  /** The member whose passes are searched. Breaking one member of a group is enough. */
  readonly lead: Member;
  /** By the code of the members, so that a flag that changes nothing costs no run. */
  private readonly verdicts = new Map<string, Promise<Verdict>>();
  private readonly repeated = new Set<string>();

  /** `base` is a failing mix. It has the members' whole files bad, unless they hold other culprits too. */
  private constructor(
    readonly lab: Lab,
    readonly culprit: Culprit,
    readonly base: Mix,
    readonly commands: Record<Side, PlannedCompile>,
  ) {
    this.units = unitsOf(culprit);
    this.lead = present(culprit.members[0]);
  }

  static async open(lab: Lab, culprit: Culprit, base: Mix): Promise<Subject> {
    const { unit } = present(culprit.members[0]);
    const { plan } = lab.builder;
    const subject = new Subject(lab, culprit, base, {
      good: await plan.compile(unit, "good"),
      bad: await plan.compile(unit, "bad"),
    });
    subject.verdicts.set(await subject.codeOf("good", () => undefined), Promise.resolve("pass"));
    subject.verdicts.set(await subject.codeOf("bad", () => undefined), Promise.resolve("fail"));
    return subject;
  }

  get passes(): number {
    return passesFor(this.lab, this.culprit);
  }

  get diagnosis(): Diagnosis | undefined {
    return this.commands.bad.toolchain.family.diagnosis;
  }

  get cwd(): string {
    return this.lab.builder.plan.cwd;
  }

  /** Whether the lead's file is compiled as a whole, with exactly the user's flags. */
  get isWhole(): boolean {
    return this.base.objects.get(this.lead.unit.id)?.kind === "compile";
  }

  /** The lead's file with these options. Nothing if the compiler refuses them. */
  compile(added: readonly Option[], more: Variant = {}): Promise<Compiled | undefined> {
    const { compiler } = this.lab.builder;
    const { unit } = this.lead;
    return unlessRefused(
      Object.keys(more).length === 0
        ? compiler.changed(unit, "bad", { added })
        : compiler.variant(unit, "bad", { added, ...more }),
    );
  }

  /** The test's verdict with these options added on every member's file. */
  withOptions(
    step: string,
    added: readonly Option[],
    side: Side = "bad",
    text = `with ${briefly(added)}`,
  ): Promise<Verdict> {
    return this.verdict({ step, mix: text }, side, () => ({ added }));
  }

  /** The test's verdict with only the lead's file changed. */
  withLead(step: string, text: string, change: Change): Promise<Verdict> {
    return this.verdict({ step, mix: text }, "bad", (unit) => (unit === this.lead.unit ? change : undefined));
  }

  /** On the good side the members' files are whole, and so they are under another compiler. */
  mixOf(side: Side, changeOf: (unit: Unit) => Change | undefined): Mix {
    return withRecipes(
      this.base,
      this.units.map((unit): [Unit, Recipe] => {
        const [recipe, change] = [this.base.objects.get(unit.id), changeOf(unit)];
        return [
          unit,
          recipe?.kind === "splice" && side === "bad" && !change?.driver
            ? { ...recipe, change }
            : { kind: "compile", side, change },
        ];
      }),
    );
  }

  private async verdict(about: About, side: Side, changeOf: (unit: Unit) => Change | undefined): Promise<Verdict> {
    this.lab.emit({ type: "working", text: `${about.step}: ${about.mix}` });
    const code = await unlessRefused(this.codeOf(side, changeOf));
    if (code === undefined) return "skip";
    const test = async (passes: number): Promise<Verdict> =>
      (await experiment(this.lab, this.mixOf(side, changeOf), about, passes)).verdict;
    const first = await remember(this.verdicts, code, () => test(this.passes));
    if (first !== "pass" || !ADVISING.steps.includes(about.step) || this.repeated.has(code)) return first;

    this.repeated.add(code);
    const second = await test(Math.max(this.passes, ADVISING.leastRepeats));
    this.verdicts.set(code, Promise.resolve(second));
    const { counts } = this.culprit;
    // The failure is rarer than it seemed, so later experiments need more passes.
    if (second === "fail") Object.assign(counts, { fails: counts.fails + 1, passes: counts.passes + this.passes });
    return second;
  }

  private async codeOf(side: Side, changeOf: (unit: Unit) => Change | undefined): Promise<string> {
    const objects = await allEnded(
      this.units.map((unit) => this.lab.builder.compiler.changed(unit, side, changeOf(unit))),
    );
    return objects.map(({ fingerprint }) => fingerprint).join();
  }
}

export function briefly(options: readonly Option[]): string {
  return options.length > 3 ? count(options.length, "flag") : spelled(options);
}

export function unlessRefused<T>(build: Promise<T>): Promise<T | undefined> {
  return build.catch((error: unknown) => {
    if (error instanceof BuildError) return undefined;
    throw error;
  });
}

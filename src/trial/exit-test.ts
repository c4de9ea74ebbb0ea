import { present } from "../model/collections.js";
import { fillTemplate } from "../process/shell.js";
import { CANNOT_TELL, endingOf, type Judgement, type Observation, type Test } from "./test.js";

/** The user's command, or the program itself, judged by its exit status. */
export class ExitTest implements Test {
  readonly description: string;
  readonly keepsStdout: boolean = false;
  readonly files: readonly string[] = [];

  constructor(protected readonly shellCommand: string | undefined) {
    this.description = shellCommand ?? "the program with no arguments";
  }

  command(program: string | undefined): readonly string[] {
    if (this.shellCommand === undefined) return [present(program, "a program to run")];
    return ["sh", "-c", fillTemplate(this.shellCommand, program === undefined ? {} : { "": [program] })];
  }

  objection(good: Observation): string | undefined {
    return good.status === 0 && !good.stopped ? undefined : endingOf(good);
  }

  judge(run: Observation): Judgement {
    const verdict = this.cannotTell(run) ? "skip" : run.status === 0 && !run.stopped ? "pass" : "fail";
    return { verdict, ending: endingOf(run) };
  }

  protected cannotTell({ status, stopped }: Observation): boolean {
    return this.shellCommand !== undefined && status === CANNOT_TELL && !stopped;
  }
}

// Where the test runs, and which test it is.
import type { Options } from "../config/schema.js";
import { present } from "../model/collections.js";
import { InputError } from "../model/errors.js";
import type { Project } from "../project/project.js";
import { findSuite } from "../project/suites/find-suite.js";
import type { Suite } from "../project/suites/suite.js";
import { foldersOfBuild } from "../project/tree.js";
import { SwapJournal } from "../store/swap-journal.js";
import type { WorkFolder } from "../store/work-folder.js";
import { runTool } from "../system/run-tool.js";
import { readingsOf } from "../trial/judges/braces.js";
import { allowsSuite, chooseTest } from "../trial/judges/choose.js";
import { SuiteTest } from "../trial/judges/suite.js";
import type { Test } from "../trial/judges/test.js";
import { Copies } from "../trial/sandbox/copies.js";
import { InPlace } from "../trial/sandbox/in-place.js";
import { openView } from "../trial/sandbox/open-view.js";
import type { Sandbox } from "../trial/sandbox/sandbox.js";
import type { Mode } from "./mode.js";

export interface TestSetup {
  sandbox: Sandbox;
  /** A new test, which has learnt nothing yet. */
  newTest: (mode?: Mode) => Test;
  /** The folders of the user's tree that the view leaves open. */
  uncovered?: readonly string[];
  /** To be called when the last run has ended. */
  cleanUp?: () => void;
}

export async function setUpTest(
  options: Options,
  project: Project,
  tree: readonly string[],
  work: WorkFolder,
  cwd: string,
  signal: AbortSignal,
): Promise<TestSetup> {
  const build = foldersOfBuild(project);
  const usesSuite = project.links.length > 0 && allowsSuite(options);
  const suiteFolder = work.scratch.folder();
  // Runs side by side must not share the files in which the suite's tool leaves its results.
  if (usesSuite && (options.testJobs ?? 1) > 1) build.push(suiteFolder);
  const attempt = await openView(build, [cwd, ...tree], {
    cwd,
    preferred: work.scratch.path,
    onNode: options.launcher !== undefined,
  });
  const { view } = attempt;
  const cleanUp = attempt.view && attempt.scratch.remove.bind(attempt.scratch);

  const ask = async (command: string[]): Promise<string> => {
    const entered = await view?.enter({ replacing: new Map() }, []);
    const { ok, stdout, stderr } = await runTool([...(entered?.prefix ?? []), ...command], { cwd, signal });
    entered?.leave();
    if (!ok) throw new InputError("the build's tests cannot be listed", "Give the command to run with --test.", stderr);
    return stdout;
  };
  let suite: Suite | undefined;
  try {
    if (usesSuite) suite = await findSuite(project, suiteFolder, ask);
  } catch (error) {
    cleanUp?.();
    throw error;
  }
  const newTest = ({ tests, textBraces = present(readingsOf(options.test)[0]) }: Mode = {}): Test =>
    suite
      ? new SuiteTest(suite, options.timeout, tests)
      : chooseTest(options, textBraces, { cwd, scratch: work.scratch, signal, view });

  if (attempt.view) return { sandbox: attempt.view, newTest, cleanUp, uncovered: attempt.uncovered };
  if ((options.testJobs ?? 1) > 1 && (options.inPlace || options.compareFile?.length)) {
    throw new InputError(
      "without a private view, runs side by side would share their files",
      "Leave out --test-jobs.",
      attempt.reason,
    );
  }
  if (options.inPlace && !options.dryRun) {
    const journal = new SwapJournal(project.root, work.path);
    return { sandbox: new InPlace(journal, work.scratch), newTest, cleanUp: () => journal.close() };
  }
  if (newTest().takesProgram || options.dryRun) return { sandbox: new Copies(work.scratch), newTest };
  throw new InputError(
    "this machine allows no private view of the build, so the test would run your programs and not the mixed ones",
    "Add --in-place to swap the mixed programs into the build for each run, or write {} for the program in --test.",
    attempt.reason,
  );
}

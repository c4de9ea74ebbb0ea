import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";

/** `.ci/run` installs recent compilers and build tools there. */
export const RECENT =
  process.env.OPTBISECT_RECENT_TOOLS ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "optbisect-ci/recent");

/** flang needs a clang of its own version, so it has a folder of its own. */
export const RECENT_FLANG = `${RECENT}-flang/bin/flang`;

/** Like `describe`, with the recent tools first on the PATH. Without them it is skipped by name, except in CI. */
export function describeRecent(title: string, tests: () => void) {
  const name = `${title}, with recent tools`;
  if (!existsSync(join(RECENT, "bin/clang"))) {
    if (process.env.CI === "true") it(name, () => expect.fail(`not installed: ${RECENT}`));
    else it.skip(`${name} (not installed: ${RECENT})`);
    return;
  }
  describe(name, () => {
    const { PATH } = process.env;
    before(() => (process.env.PATH = `${RECENT}/bin:${PATH}`));
    after(() => (process.env.PATH = PATH));
    tests();
  });
}

export function describeTwice(title: string, tests: () => void) {
  describe(title, tests);
  describeRecent(title, tests);
}

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { counter, itWith, LEVELS, optbisect, refusal, search, started, until } from "../support/command.js";
import { abc, cProject, project, scratch, sh, write } from "../support/project.js";

/** A search that stops for good in its fourth run, until the gate is opened. */
async function interrupted(signal: NodeJS.Signals) {
  const [root, workDir, runs, gate] = [cProject(abc("return b();")), scratch(), counter(), join(scratch(), "open")];
  const args = [...LEVELS, "--test", `${runs.tick} [ $(wc -c <${runs.file}) != 4 ] || [ -d ${gate} ] || sleep 60; {}`];
  const { child, ended } = started([...args, "--depth", "file", "--work-dir", workDir], root);
  await until(() => runs.runs() === 4);
  child.kill(signal);
  await ended;
  mkdirSync(gate);
  return { root, workDir, again: (...more: string[]) => search([...args, ...more], root, { workDir }) };
}

describe("an interrupted search", () => {
  for (const signal of ["SIGINT", "SIGKILL"] as const) {
    itWith(["gcc"], `resumes after ${signal} and says so, and a finished one runs again`, async () => {
      const { again } = await interrupted(signal);
      const [resumed, repeated] = [again(), again()];
      expect(resumed.culprits).to.deep.equal(["b.c"]);
      expect(resumed.stderr).to.include("resuming an interrupted search");
      expect(repeated.stderr).to.not.include("resuming");
      expect(resumed.stats.testRuns, "three runs are remembered, and one is repeated").to.equal(
        repeated.stats.testRuns - 3 + 1,
      );
    });
  }

  itWith(["gcc"], "starts over with --fresh", async () => {
    expect((await interrupted("SIGKILL")).again("--fresh").stderr).to.not.include("resuming");
  });

  itWith(["gcc"], "uses no verdict of code that has changed", async () => {
    const { root, again } = await interrupted("SIGKILL");
    write(abc("return c();"), root);
    const { culprits, stderr } = again();
    expect(culprits).to.deep.equal(["c.c"]);
    expect(stderr).to.not.include("resuming");
  });

  itWith(["gcc"], "starts over when something that the test reads has changed the verdicts", async () => {
    const [state, runs] = [write({ who: "a" }), counter()];
    const root = cProject(abc("return argv[1][0] == 'a' ? a() : c();"));
    const test = `${runs.tick} [ $(wc -c <${runs.file}) != 6 ] || sleep 100; {} $(cat ${state}/w*)`;
    const [args, workDir] = [[...LEVELS, "--test", test], scratch()];
    const { child, ended } = started([...args, "--depth", "file", "--work-dir", workDir], root);
    await until(() => runs.runs() === 6);
    child.kill("SIGKILL");
    await ended;
    write({ who: "c" }, state);
    const { culprits, stderr } = search(args, root, { workDir });
    expect(culprits).to.deep.equal(["c.c"]);
    expect(stderr).to.contain("so the search starts over");
  });

  itWith(["gcc"], "gets past a journal and objects that were cut off", async () => {
    const { workDir, again } = await interrupted("SIGKILL");
    sh("find journals objects-1 -type f -exec truncate -s -9 {} +", workDir);
    const { culprits, stats } = again();
    expect([culprits, stats.compiles]).to.deep.equal([["b.c"], 8]);
  });
});

describe("the work folder", () => {
  itWith(["gcc"], "serves two searches at once", async () => {
    const [root, workDir] = [cProject(abc("return argv[1][0] == 'a' ? a() : c();")), scratch()];
    const searches = ["a", "c"].map((name) =>
      started([...LEVELS, "--depth", "function", "--test", `{} ${name}`, "--json", "--work-dir", workDir], root),
    );
    expect(await Promise.all(searches.map(({ ended }) => ended))).to.deep.equal([0, 0]);
    expect(searches.map(({ said }) => JSON.parse(said.stdout).culprits[0].members[0].function)).to.deep.equal([
      "a",
      "c",
    ]);
  });

  for (const kilobytes of [40, 120, 160]) {
    itWith(["gcc", "unshare"], `gives no verdict on a disk of ${kilobytes} KiB`, () => {
      const workDir = scratch();
      const prefix = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        `mount -t tmpfs -o size=${kilobytes}k none ${workDir} && exec "$@"`,
        "sh",
      ];
      expect(refusal([...LEVELS, "--work-dir", workDir], cProject(abc("return b();")), { prefix })).to.match(
        /disk.* is full/,
      );
    });
  }

  itWith(["gcc"], "keeps its objects under --cache-size, and clean removes them but not the findings", () => {
    const [root, workDir] = [cProject(abc("return b();")), scratch()];
    const compiles = (...more: string[]) => search([...LEVELS, ...more], root, { workDir }).stats.compiles;
    expect([compiles(), compiles("--cache-size", "0.001"), compiles(), compiles()]).to.deep.equal([8, 0, 8, 0]);
    expect(optbisect(["clean", "--work-dir", workDir], root).status).to.equal(0);
    expect(optbisect(["show", "--work-dir", workDir], root).stdout).to.include("b.c");
    expect(compiles()).to.equal(8);
  });

  itWith(["gcc"], "keeps the logs of a running search while 50 others come and go", async () => {
    const [root, workDir, runs, gate] = [cProject(abc("return b();")), scratch(), counter(), join(scratch(), "open")];
    const test = `${runs.tick} until [ -d ${gate} ]; do sleep 0.1; done; {}`;
    const { said, ended } = started(
      [...LEVELS, "--depth", "file", "--test", test, "--json", "--work-dir", workDir],
      root,
    );
    await until(() => runs.runs() > 0);
    for (let newer = 10; newer < 70; newer++) mkdirSync(join(workDir, `logs/29990101-0000${newer}-aaaaaa`));
    search(LEVELS, root, { workDir });
    mkdirSync(gate);
    expect(await ended, said.stderr).to.equal(0);
    expect(existsSync(JSON.parse(said.stdout).culprits[0].failure.log)).to.equal(true);
  });

  itWith(["gcc", "unshare"], "says that the disk is full when a run's output fills it", () => {
    const workDir = scratch();
    const mount = `mkdir ${workDir}/logs && mount -t tmpfs -o size=64k none ${workDir}/logs && exec "$@"`;
    const prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"];
    const args = [...LEVELS, "--test", "seq 100000; sleep 1; {}", "--work-dir", workDir];
    expect(refusal(args, cProject(abc("return b();")), { prefix })).to.match(/disk.* is full/);
  });

  itWith(["gcc"], "compiles again when -march=native stands for another processor", () => {
    const [machine, workDir] = [write({ march: "x86-64" }), scratch()];
    const cc = `#!/bin/bash\nexec gcc "\${@/#-march=native/-march=$(cat ${machine}/march)}"\n`;
    const commands = ["main", "a", "b", "c"].map((name) => `./cc -march=native -c ${name}.c -o ${name}.o`);
    const root = project({ ...abc("return b();"), cc }, commands);
    const compiles = () => search(LEVELS, root, { workDir }).stats.compiles;
    expect([compiles(), compiles()]).to.deep.equal([8, 0]);
    write({ march: "x86-64-v2" }, machine);
    expect(compiles()).to.equal(8);
  });
});

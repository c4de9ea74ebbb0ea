import { expect } from "chai";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { recorded } from "../support/builds.js";
import { counter, itWith, LEVELS, refusal, search, started, until } from "../support/command.js";
import { abc, cProject, ROOT, scratch, write } from "../support/project.js";

const NEEDS = ["gcc", "srun", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged"];
const SLURM = join(ROOT, "test/support/slurm");
const ON_SLURM = [...LEVELS, "--launcher", "srun -n1"];

describe("--launcher on Slurm", () => {
  let folder: string | undefined;

  /** Started by the first test that needs it. munged wants every folder above its socket to be open to all. */
  function cluster() {
    if (!folder)
      execFileSync(SLURM, ["start", (folder = mkdtempSync(join(tmpdir(), "optbisect-slurm.")))], {
        stdio: ["ignore", "ignore", "inherit"],
      });
    return { SLURM_CONF: join(folder, "slurm.conf") };
  }
  const queue = () =>
    execFileSync("squeue", ["--noheader"], { env: { ...process.env, ...cluster() }, encoding: "utf8" });

  after(() => {
    if (!folder) return;
    execFileSync(SLURM, ["stop", folder]);
    rmSync(folder, { recursive: true });
  });

  itWith(NEEDS, "runs each trial as a job, in a view on the node, and reads the files that it writes", () => {
    const root = recorded(write(abc('printf("%d\\n", b());')), "gcc main.c a.c b.c c.c -o app");
    const test = '[ -n "$SLURM_JOB_ID" ] || exit 125; ./app >result';
    const { culprits } = search([...ON_SLURM, "--test-jobs", "2", "--test", test, "--compare-file", "result"], root, {
      env: cluster(),
    });
    expect(culprits).to.deep.equal(["b.c"]);
  });

  itWith(NEEDS, "repeats a job that was cancelled, and takes no verdict from it", () => {
    const { tick, file } = counter();
    const test = `${tick} case $(wc -c <${file}) in 1 | 4) scancel $SLURM_JOB_ID; sleep 30 ;; esac; {}`;
    const { culprits, runs } = search([...ON_SLURM, "--test", test, "--timeout", "60"], cProject(abc("return c();")), {
      env: cluster(),
    });
    expect(culprits).to.deep.equal(["c.c"]);
    expect(new Set(runs.map(({ ending }) => ending))).to.deep.equal(new Set(["exit 0", "exit 1"]));
  });

  itWith(NEEDS, "does not count the time in the queue, and still stops a hang", async () => {
    const other = spawn("srun", ["-c2", "sleep", "5"], { env: { ...process.env, ...cluster() } });
    await until(() => queue().includes(" R "));
    const { report } = search(
      [...ON_SLURM, "--test", "{}", "--timeout", "1.5"],
      cProject(abc("return a() ? pause() : 0;")),
      { env: cluster() },
    );
    other.kill();
    expect(
      report.culprits.map(({ members, failure }) => [members[0].file, failure.ending.split(",")[0]]),
    ).to.deep.equal([["a.c", "hang"]]);
  });

  itWith(NEEDS, "cancels its jobs at Ctrl-C", async () => {
    const runs = counter();
    const { child, ended } = started(
      [...ON_SLURM, "--test", `${runs.tick} sleep 100; {}`, "--work-dir", scratch()],
      cProject(abc("return b();")),
      cluster(),
    );
    await until(() => runs.runs() > 0);
    child.kill("SIGINT");
    expect(await ended).to.equal(130);
    await until(() => queue() === "");
  });

  itWith(NEEDS, "stops with the launcher's own words when it keeps failing", () => {
    expect(
      refusal([...LEVELS, "--launcher", "srun -p none"], cProject(abc("return b();")), { env: cluster() }),
    ).to.match(/launcher failed 4 times[^]*nvalid partition/);
  });
});

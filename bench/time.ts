// The time of a whole search, cold and warm, against that of the builds, links and tests that it cannot avoid.

import { appendFileSync, cpSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Report } from "../src/model/report.js";
import { generate, SIDE_OPTIONS } from "./generated.js";
import { baseline, filesOf, optbisect, rounded, sameNames, sh, type Measured } from "./measure.js";
import { debianSource, emptyFolder, median, seconds } from "./packages.js";

const SLEEP_SECONDS = 3;

interface Subject {
  /** Holds the configured Ninja builds `good` and `bad`. */
  root: string;
  sides: readonly string[];
  /** Run in a build folder. */
  test: string;
  culprit: string;
}

/** A Cholesky factorisation must refuse a NaN, which fast math keeps it from seeing. */
const LAPACK_TEST = `program refuses_nan
  integer(8) :: bits = -1
  double precision :: a(1, 1)
  a(1, 1) = transfer(bits, 1d0)
  call dpotrf("U", 1, a, 1, info)
  if (info == 0) stop 1
end program
`;

function lapack(): Subject {
  const root = emptyFolder("lapack");
  cpSync(debianSource("lapack"), join(root, "src"), { recursive: true });
  writeFileSync(join(root, "src/refuses_nan.f90"), LAPACK_TEST);
  appendFileSync(
    join(root, "src/CMakeLists.txt"),
    "add_executable(refuses_nan refuses_nan.f90)\ntarget_link_libraries(refuses_nan lapack)\n",
  );
  const flags = { good: "-O2", bad: "-O2 -ffinite-math-only" };
  const onlyDouble = ["SINGLE", "COMPLEX", "COMPLEX16", "TESTING"].map((part) => `-DBUILD_${part}=OFF`).join(" ");
  for (const [side, text] of Object.entries(flags))
    sh(`cmake -G Ninja -S src -B ${side} ${onlyDouble} -DCMAKE_BUILD_TYPE=None -DCMAKE_Fortran_FLAGS="${text}"`, root);
  return { root, sides: ["--good", flags.good, "--bad", flags.bad], test: "bin/refuses_nan", culprit: "dlaisnan.f" };
}

const generated = (functions: number): Subject => ({
  root: generate("time", 256, functions),
  sides: SIDE_OPTIONS,
  test: "./program 100 -1 158",
  culprit: "u158.c",
});

async function measured({ root, sides, test, culprit }: Subject): Promise<Record<string, number>> {
  const ninja = (build: string): Promise<number> =>
    seconds(() => sh(`ninja -j ${availableParallelism()} -C ${build}`, root));
  const builds = (await ninja("good")) + (await ninja("bad"));
  const search = (): Measured<Report> => {
    const result = optbisect([...sides, "--test", test, "."], join(root, "good"), join(root, "work"));
    if (!sameNames(filesOf(result.report), [culprit]))
      throw new Error(`named ${filesOf(result.report).join()}, not ${culprit}`);
    return result;
  };
  const [cold, warm] = [search(), search()];

  // A CMake build cannot be moved, so the baseline mixes in the good one and reads from a copy.
  sh("cp -a good kept", root);
  const relinks: number[] = [];
  for (let round = 0; round < 3; round++) {
    sh(`find good -name ${culprit}.o -exec touch {} +`, root);
    relinks.push(await ninja("good"));
  }
  const script = await seconds(() =>
    baseline(
      ["kept", "bad", "good"].map((name) => join(root, name)),
      test,
    ),
  );
  const { runs, stats } = cold.report;
  const mixes = new Set(runs.filter(({ bad }) => bad).map(({ bad }) => JSON.stringify(bad))).size;
  const unavoidable = builds + mixes * median(relinks) + runs.reduce((sum, run) => sum + run.seconds, 0);
  return {
    units: stats.units,
    "builds, links, tests (s)": rounded(unavoidable, 1),
    "baseline (s)": rounded(builds + script, 1),
    "cold (s)": rounded(cold.seconds, 1),
    "cold ratio": rounded(cold.seconds / unavoidable),
    "warm / cold": rounded(warm.seconds / cold.seconds, 3),
    "warm compiles": warm.report.stats.compiles,
  };
}

export async function searchTime(): Promise<void> {
  console.table({
    LAPACK: await measured(lapack()),
    "generated, 20 functions a unit": await measured(generated(20)),
    "generated, empty units": await measured(generated(0)),
  });

  const root = generate("jobs", 256);
  const timed = (test: string, jobs: string): number =>
    optbisect(
      [...SIDE_OPTIONS, "--test", `${test}; {} 100 -1 158`, "--test-jobs", jobs],
      join(root, "src"),
      join(root, "work"),
    ).seconds;
  // This fills the cache.
  timed("true", "1");
  const [serial = NaN, spread = NaN] = ["1", "7"].map((jobs) => timed(`sleep ${SLEEP_SECONDS}`, jobs));
  console.log(
    `7 test jobs take ${rounded(spread / serial)} of the serial time (${rounded(spread, 1)} s, ${rounded(serial, 1)} s)`,
  );
}

// Mixes the functions of correct programs at random between -O0 and -O3. No mix may behave differently.

import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { linkLine } from "../src/build/link/line.js";
import type { Options } from "../src/config/schema.js";
import { isFunction } from "../src/elf/twins/twin.js";
import { functionSpace } from "../src/locate/functions/mixer.js";
import { ObjectMixer } from "../src/locate/functions/object-mixer.js";
import { present } from "../src/model/collections.js";
import { digest } from "../src/model/digest.js";
import { GOOD_MIX, type Isolation, type Mix } from "../src/model/mix.js";
import { runJob } from "../src/session/job.js";
import type { Session } from "../src/session/session.js";
import { runTool } from "../src/system/run-tool.js";
import { BENCH_FOLDER, debianSource, emptyFolder, median, seconds } from "./packages.js";

const ISOLATIONS: readonly Isolation[] = ["open", "split", "exact"];
const MIXES_PER_ISOLATION = 30;
const TIMED_LINKS = 31;
const UNMIXED = "problems.f";

interface Subject {
  name: string;
  compilers: readonly string[];
  /** Writes what is needed into `folder`, and gives the sources, their flags and the test. */
  layOut(folder: string): { sources: string[]; flags: string[]; test: string };
}

const SUBJECTS: readonly Subject[] = [
  {
    name: "Lua",
    compilers: ["gcc", "clang"],
    layOut: (folder) => {
      const source = join(debianSource("lua5.4"), "src");
      // Debian's patches want this header from its own build.
      writeFileSync(join(folder, "lua5.4-deb-multiarch.h"), '#define DEB_HOST_MULTIARCH "any"\n');
      const sources = readdirSync(source).filter((name) => name.endsWith(".c") && name !== "luac.c");
      const test = `{} ${quote(join(import.meta.dirname, "workout.lua"))}`;
      return { sources: sources.map((name) => join(source, name)), flags: ["-I."], test };
    },
  },
  {
    name: "MINPACK",
    compilers: ["gfortran", "flang-new-19"],
    // Each of its files holds one routine, so they are joined, as old packages are.
    layOut: (folder) => {
      const source = debianSource("minpack");
      const library = readdirSync(source).filter((name) => name.endsWith(".f"));
      writeFileSync(
        join(folder, "all.f"),
        library.map((name) => readFileSync(join(source, name), "latin1")).join(""),
        "latin1",
      );
      // The test problems call mathematical functions, which -O3 replaces with ones that round differently.
      copyFileSync(join(source, "ex/file17"), join(folder, UNMIXED));
      return {
        sources: [join(folder, "all.f"), join(folder, UNMIXED)],
        flags: [],
        test: `{} < ${quote(join(source, "ex/file22"))}`,
      };
    },
  },
];

let tosses = 0;
const toss = (): number => parseInt(digest(tosses++).slice(0, 8), 16) / 2 ** 32;

function randomMix(mixers: readonly ObjectMixer[]): Mix {
  const items = mixers.flatMap(({ all }) => all);
  return functionSpace(GOOD_MIX, mixers, items).mix(items.filter(() => toss() < 0.5));
}

/** Of the source's functions, those that are an item by themselves. */
function shareAlone(mixers: readonly ObjectMixer[]): number {
  const counts = mixers.map((mixer) => {
    const names = mixer.namesOf(mixer.pair.twins.good.defined.filter(isFunction).map(({ name }) => name));
    return {
      all: names.length,
      alone: names.filter((name) => mixer.all.some((item) => item.names.join() === name)).length,
    };
  });
  return counts.reduce((sum, { alone }) => sum + alone, 0) / counts.reduce((sum, { all }) => sum + all, 0);
}

/** The edit and the link of a trial in the largest unit, beside the driver linking the plain objects. */
async function trialRatio(
  { builder, scope }: Session,
  mixers: readonly ObjectMixer[],
  folder: string,
): Promise<number> {
  const largest = mixers.toSorted((a, b) => b.all.length - a.all.length).slice(0, 1);
  const objects = await Promise.all(
    scope.graph.units.map(async (unit) => [unit.id, (await builder.compiler.object(unit, "good")).path] as const),
  );
  const link = await builder.plan.link(present(scope.program), "good");
  const line = linkLine(link, (input) => [present(new Map(objects).get(input))], join(folder, "bare"));
  const [trials, links]: [number[], number[]] = [[], []];
  for (let round = 0; round < TIMED_LINKS; round++) {
    const mix = randomMix(largest);
    session.push(await seconds(() => builder.build(mix, scope.graph)));
    links.push(await seconds(() => runTool(line, { cwd: folder })));
  }
  return median(trials) / median(links);
}

function measure(subject: Subject, compiler: string): Promise<Record<string, string | number>> {
  const folder = emptyFolder(`soundness-${compiler}`);
  const { sources, flags, test } = subject.layOut(folder);
  const entries = sources.map((file) => ({ directory: folder, file, arguments: [compiler, ...flags, "-c", file] }));
  writeFileSync(join(folder, "compile_commands.json"), JSON.stringify(entries));
  process.chdir(folder);
  const options: Options = {
    good: "-O0",
    bad: "-O3",
    test,
    compare: "output",
    exclude: [UNMIXED],
    workDir: join(BENCH_FOLDER, "work"),
  };
  return runJob(options, {}, async (sessions) => {
    const session = await sessions.open({});
    const { builder } = session;
    const mixersOf = (isolation: Isolation): Promise<ObjectMixer[]> =>
      Promise.all([...builder.plan.suspects].map((unit) => ObjectMixer.open(session, unit, isolation)));
    await session.establish();
    let wrong = 0;
    for (const isolation of ISOLATIONS) {
      const mixers = await mixersOf(isolation);
      for (let number = 0; number < MIXES_PER_ISOLATION; number++) {
        // Every other mix has only one unit mixed, as in a search.
        const one = Math.floor(toss() * mixers.length);
        const run = await session.run(randomMix(number % 2 ? mixers : mixers.slice(one, one + 1)), {
          step: "soundness",
          mix: isolation,
        });
        if (run.verdict === "pass") continue;
        wrong++;
        console.error(`${subject.name}, ${compiler}, ${isolation}: ${run.ending}; see ${run.log}`);
      }
    }
    return {
      program: subject.name,
      compiler,
      mixes: ISOLATIONS.length * MIXES_PER_ISOLATION,
      wrong,
      "chosen singly": `${(100 * shareAlone(await mixersOf("split"))).toFixed(1)}%`,
      "trial / link": (await trialRatio(session, await mixersOf("open"), folder)).toFixed(2),
    };
  });
}

const rows: Record<string, string | number>[] = [];
for (const subject of SUBJECTS) for (const compiler of subject.compilers) rows.push(await measure(subject, compiler));
console.table(rows);
process.exitCode = Number(rows.some(({ wrong }) => wrong !== 0));

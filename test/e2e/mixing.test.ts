import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { itWith } from "../support/command.js";
import { withMixes } from "../support/mixes.js";
import { copyOf, project, ROOT, sh } from "../support/project.js";
import { seeded } from "../support/random.js";

const PROGRAMS = [
  ["gcc", "-DBAD", "features.c"],
  ["clang", "-DBAD", "features.c"],
  ["g++", "-DBAD", "features.cpp", "elsewhere.cpp"],
  ["clang++", "-DBAD", "features.cpp", "elsewhere.cpp"],
  ["gfortran", "-DBAD", "features.F90"],
  ["flang-new-19", "-DBAD", "features.F90"],
  ["aarch64-linux-gnu-gcc", "-DBAD", "features.c"],
  ["aarch64-linux-gnu-g++", "-DBAD", "features.cpp", "elsewhere.cpp"],
  ["aarch64-linux-gnu-gfortran", "-DBAD", "features.F90"],
  ["clang --target=aarch64-linux-gnu", "-DBAD", "features.c"],
  ["clang++ --target=aarch64-linux-gnu", "-DBAD", "features.cpp", "elsewhere.cpp"],
  ["gdc", "-fversion=Bad", "features.d"],
  ["ldc2", "-d-version=Bad", "features.d"],
];

/** Lines that start with @ say which twin a function came from. */
function run(program: string) {
  const isArm = readFileSync(program).readUInt16LE(18) === 183;
  const [first, ...rest] = isArm ? ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program] : [program];
  const lines = execFileSync(first, rest, { encoding: "utf8" }).split("\n");
  return {
    results: lines.filter((line) => !line.startsWith("@")),
    twins: lines.filter((line) => line.startsWith("@")).map((line) => line.slice(1).split(" ")),
  };
}

const isNamed = (item, name: string) => item.names.some((each) => new RegExp(`(^|[:.])${name}($|[<!])`).test(each));

describe("a mix of functions", () => {
  for (const [compiler, marker, ...sources] of PROGRAMS) {
    itWith(
      [compiler.split(" ")[0], ...(compiler.includes("aarch64") ? ["qemu-aarch64", "aarch64-linux-gnu-g++"] : [])],
      `behaves like its source and takes each function from the chosen twin, with ${compiler}`,
      () => {
        const files = Object.fromEntries(
          sources.map((name) => [name, readFileSync(join(ROOT, "test/programs", name), "utf8")]),
        );
        const root = project(
          files,
          sources.map((name) => `${compiler} -c ${name}`),
          copyOf("test/programs"),
        );
        return withMixes(root, { good: "-O0", bad: `-O3 ${marker}` }, async ({ mixer, program }) => {
          const expected = run(await program({ kind: "compile", side: "good" }));
          const random = seeded(1);
          for (const isolation of ["open", "exact", "split"]) {
            const { all } = await mixer(isolation);
            for (let mix = 0; mix < 4; mix++) {
              const bad = all.filter(() => random() < 0.5);
              const { results, twins } = run(
                await program({ kind: "splice", isolation, bad: bad.map(({ key }) => key) }),
              );
              expect(results, `${isolation}: ${bad.map(({ key }) => key)}`).to.deep.equal(expected.results);
              if (isolation !== "split") continue;
              const chosen = expected.twins.map(([name]) => [
                name,
                bad.some((item) => isNamed(item, name)) ? "bad" : "good",
              ]);
              expect(twins).to.deep.equal(chosen);
            }
            if (isolation !== "split") continue;
            const tied = expected.twins.filter(
              ([name]) => !all.some((item) => isNamed(item, name) && item.names.length === 1),
            );
            expect(
              tied.filter(([name]) => name !== "ignores"),
              "functions that cannot be chosen alone",
            ).to.deep.equal([]);
          }
        });
      },
    );
  }

  const COLD = `#include <stdlib.h>
__attribute__((cold, noinline)) void complain(int code) { if (code) abort(); }
__attribute__((noinline)) int checked(int x) {
  if (__builtin_expect(x > 0, 0)) { complain(x); complain(x + 1); return 7; }
  return x * 3;
}
__attribute__((noinline)) int caller(int x) { return checked(x) + 1; }
int main(int argc, char **argv) { return argc > 1 ? caller(argc) : caller(0) - 1; }
`;
  // The hot code lies 16 MB after the cold.
  const FAR = `SECTIONS { .cold : { *(.text.unlikely* .text.split*) . += 0x1000000; } } INSERT BEFORE .text;\n`;

  for (const compiler of ["gcc", "clang"]) {
    itWith(
      [compiler, "gdb", ...(compiler === "clang" ? ["llvm-profdata"] : [])],
      `unwinds from a far cold fragment, with ${compiler}`,
      () => {
        const root = project({ "cold.c": COLD, "far.ld": FAR }, [`${compiler} -c cold.c`]);
        let bad = "-O2";
        if (compiler === "clang") {
          sh(
            "clang -O2 -fprofile-instr-generate cold.c && ./a.out && llvm-profdata merge default.profraw -o run.profdata",
            root,
          );
          bad += " -fsplit-machine-functions -fprofile-instr-use=run.profdata";
        }
        return withMixes(root, { good: "-O0", bad, linkFlags: "-T far.ld" }, async ({ mixer, program }) => {
          expect((await mixer("open")).all.flatMap(({ names }) => names).join()).to.not.include("cold");
          const path = await program({ kind: "splice", isolation: "open", bad: ["checked"] });
          const script = "-ex 'break abort' -ex run -ex bt -ex 'frame 2' -ex 'info symbol $pc'";
          const said = sh(`gdb -nx -q -batch -ex 'set breakpoint pending on' ${script} --args ${path} go`, root);
          const frames = [...said.matchAll(/^#\d+ +(?:0x\w+ in )?(\w+)/gm)].map(([, name]) => name);
          expect(frames.slice(1, 5)).to.deep.equal(["complain", "checked", "caller", "main"]);
          expect(said, said).to.match(/checked.*cold.* in section \.cold/);
        });
      },
    );
  }
});

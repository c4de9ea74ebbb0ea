// Projects with one known culprit, each configured for Ninja on both sides.

import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { generate, SIDE_OPTIONS } from "./generated.js";
import { baseline, sameNames, sh } from "./measure.js";
import { debianSource, emptyFolder, seconds } from "./packages.js";

export interface Subject {
  /** Holds the Ninja builds `good` and `bad`. Neither is built yet. */
  root: string;
  sides: readonly string[];
  /** Run in a build folder. */
  test: string;
  file: string;
  function: string;
}

/** After a singular value decomposition of some size, a Cholesky factorisation must refuse a NaN. */
const LAPACK_TEST = `program refuses_nan
  integer, parameter :: n = 500
  integer(8) :: bits = -1
  double precision :: a(n, n), u(n, n), v(n, n), s(n), work(100 * n)
  a = reshape([(sin(dble(i) ** 2), i = 1, n * n)], [n, n])
  call dgesvd("A", "A", n, n, a, n, s, u, n, v, n, work, size(work), info)
  a(1, 1) = transfer(bits, 1d0)
  call dpotrf("U", 1, a, n, info)
  if (info == 0) stop 1
end program
`;

const YAML_TEST = `#include <yaml-cpp/emitter.h>
int main() {
  YAML::Emitter out;
  out << YAML::BeginMap << YAML::Key << "sizes" << YAML::Value << YAML::BeginSeq << 1 << 2 << YAML::EndSeq << YAML::EndMap;
  return !out.good() || out.SetIndent(2147483647);
}
`;

/** Debian's source of a library, with one more program. */
function withTest(library: string, source: string, text: string): string {
  const root = emptyFolder(library);
  cpSync(debianSource(library), join(root, "src"), { recursive: true });
  writeFileSync(join(root, "src", source), text);
  appendFileSync(
    join(root, "src/CMakeLists.txt"),
    `add_executable(failing ${source})\ntarget_link_libraries(failing ${library})\n`,
  );
  return root;
}

/** Returns optbisect's options for the sides. */
function configure(root: string, language: string, flags: { good: string; bad: string }, options: string): string[] {
  for (const [side, text] of Object.entries(flags))
    sh(`cmake -G Ninja -S src -B ${side} ${options} -DCMAKE_BUILD_TYPE=None -DCMAKE_${language}_FLAGS="${text}"`, root);
  return ["--good", flags.good, "--bad", flags.bad];
}

export function lapack(): Subject {
  const root = withTest("lapack", "refuses_nan.f90", LAPACK_TEST);
  const onlyDouble = ["SINGLE", "COMPLEX", "COMPLEX16", "TESTING"].map((part) => `-DBUILD_${part}=OFF`).join(" ");
  const sides = configure(root, "Fortran", { good: "-O2", bad: "-O2 -ffinite-math-only" }, onlyDouble);
  return { root, sides, test: "bin/failing", file: "dlaisnan.f", function: "dlaisnan" };
}

/** The planted bug tests for an overflow after the addition. */
export function yaml(): Subject {
  const root = withTest("yaml-cpp", "refuses_indent.cpp", YAML_TEST);
  const file = join(root, "src/src/emitterstate.cpp");
  const planted = "int width = static_cast<int>(value), next = width + 2;\n  if (value <= 1 || next < width)";
  writeFileSync(file, readFileSync(file, "utf8").replace(/(?<=::SetIndent\(.*\n +)if \(value <= 1\)/, planted));
  const onlyLibrary = "-DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF";
  const sides = configure(root, "CXX", { good: "-O2 -fwrapv", bad: "-O2" }, onlyLibrary);
  return { root, sides, test: "./failing", file: "emitterstate.cpp", function: "YAML::EmitterState::SetIndent" };
}

const PUNNING_TEST = `#include <yaml-cpp/yaml.h>
int SignOf(float *, void *, float);
float cell, *volatile place = &cell;
int main() { return YAML::Dump(YAML::Load("[1, !!binary AA==]")).empty() || !SignOf(place, place, -1); }
`;

/** One file stores a float, and another reads it as bits. */
export function yamlWithLto(compiler: string, flag: string): Subject {
  const root = withTest("yaml-cpp", "signs.cpp", PUNNING_TEST);
  appendFileSync(
    join(root, "src/src/binary.cpp"),
    "unsigned BitsOf(const void *at) { return *static_cast<const unsigned *>(at); }\n",
  );
  appendFileSync(
    join(root, "src/src/parser.cpp"),
    `unsigned BitsOf(const void *);
__attribute__((noinline)) int SignOf(float *at, void *same, float x) { *at = x; int sign = BitsOf(same) >> 31; *at = 0; return sign; }\n`,
  );
  const options = `-DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF -DCMAKE_CXX_COMPILER=${compiler}`;
  const sides = configure(root, "CXX", { good: "-O2", bad: `-O2 ${flag}` }, options);
  return { root, sides, test: "./failing", file: "parser.cpp", function: "SignOf" };
}

/** Every `step`th unit runs. */
export const generated = (size: number, functions: number, step = 1): Subject => ({
  root: generate("generated", size, functions, step),
  sides: SIDE_OPTIONS,
  test: "./program 100 -1 100",
  file: "u100.c",
  function: "u100",
});

export const secondsToBuild = ({ root }: Subject, side: "good" | "bad"): Promise<number> =>
  seconds(() => sh(`ninja -j ${availableParallelism()} -C ${side}`, root));

/** Both sides must be built. A CMake build cannot be moved, so the script mixes in the good one and reads from a copy. */
export async function secondsOfBaseline({ root, test, file }: Subject): Promise<number> {
  sh("cp -a good kept", root);
  // Ninja would compile a copied object again, since its list of headers is older.
  sh("find good -name rules.ninja -exec sed -i '/^rule CXX_COMPILER/,/^$/{/ dep[a-z]* = /d}' {} +", root);
  return seconds(() => {
    const named = baseline(
      ["kept", "bad", "good"].map((name) => join(root, name)),
      test,
    );
    if (!sameNames(named, [file])) throw new Error(`the baseline named ${named.join()}, not ${file}`);
  });
}

import { expect } from "chai";
import { cmakeBuild, fortranTelltale, PARTS } from "../support/builds.js";
import { itWith, LEVELS, optbisect, refusal, search } from "../support/command.js";
import { describeTwice } from "../support/recent.js";
import { copyOf, sh, telltale, write } from "../support/project.js";

const EVERY_PART =
  "for part in own archived shared generated; do build/app $part || exit; done; build/app plugin $PWD/build/libplug.so";

describeTwice("CMake", () => {
  for (const generator of ["Ninja", "Unix Makefiles"]) {
    itWith(["cmake", "ninja", "make"], `with ${generator}: archives, libraries, plugins and generated sources`, () => {
      const root = cmakeBuild({ generator, flags: "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON" });
      const { culprits, stats } = search([...LEVELS, "--test", EVERY_PART, "build/compile_commands.json"], root);
      expect(culprits).to.deep.equal(["archived.c", "build/generated.c", "own.c", "plugin.c", "shared.c"]);
      expect(stats.units, "other.c and broken.c are left out").to.equal(7);
    });

    itWith(["cmake", "ninja", "make", "gfortran"], `with ${generator}: Fortran modules, preprocessed, beside C`, () => {
      const root = write({
        "CMakeLists.txt": `cmake_minimum_required(VERSION 3.18)
project(mixed C Fortran)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_Fortran_MODULE_DIRECTORY mod)
set(CMAKE_Fortran_PREPROCESS ON)
add_library(base upper.f90 lower.F90 c.c)
add_executable(main main.f90)
target_link_libraries(main base)
`,
        "lower.F90": fortranTelltale("lower"),
        "upper.f90": fortranTelltale("upper", "lower"),
        "c.c": telltale("c_value_"),
        "main.f90": "use upper\ninteger, external :: c_value\nif (upper_value() * c_value() > 0) error stop\nend\n",
      });
      sh(`cmake -G '${generator}' -B build && cmake --build build`, root);
      expect(search([...LEVELS, "build"], root).culprits).to.deep.equal(["c.c+upper.f90"]);
    });
  }

  itWith(["cmake", "ninja"], "relinks only what holds a changed object", () => {
    const { culprits, stats } = search(
      [...LEVELS, "--only", "shared.c", "--test", "build/app shared", "build"],
      cmakeBuild(),
    );
    expect([culprits, stats.links], "four outputs, as built and good, and the library once more").to.deep.equal([
      ["shared.c"],
      9,
    ]);
  });

  itWith(["cmake", "ninja"], "mixes a program that the test runs without naming it", () => {
    const root = write({ "check.sh": "#!/bin/sh\nbuild/app own\n" }, cmakeBuild());
    expect(search([...LEVELS, "--test", "build/other && ./check.sh", "build"], root).culprits).to.deep.equal(["own.c"]);
  });

  itWith(["cmake", "ninja"], "needs no --target for a {} that is only text", () => {
    const test = `test "$(echo 'f({})' | wc -c)" = 6 && build/app own`;
    expect(search([...LEVELS, "--test", test, "build"], cmakeBuild()).culprits).to.deep.equal(["own.c"]);
  });

  itWith(["cmake", "ninja"], "lists the programs for {}, and takes one by --target", () => {
    const root = cmakeBuild();
    expect(refusal([...LEVELS, "--test", "{} own", "build"], root)).to.include("--target build/app\n");
    expect(search([...LEVELS, "--test", "{} shared", "--target", "app", "build"], root).culprits).to.deep.equal([
      "shared.c",
    ]);
    const plan = JSON.parse(optbisect([...LEVELS, "--target", "other", "--dry-run", "--json", "build"], root).stdout);
    expect(plan.links.join("\n")).to.match(
      /ar qc libbox.a spare.c.o archived.c.o\n[^]*other.c.o libbox.a -O2 -o other$/m,
    );
  });

  itWith(["cmake", "ninja"], "says so when nothing has been built", () => {
    const root = copyOf("samples/cmake-stats");
    sh("cmake -G Ninja -B build", root);
    expect(refusal([...LEVELS, "build"], root)).to.include("nothing has been built");
  });
});

describeTwice("the build's own tests", () => {
  itWith(["cmake", "ninja"], "are found in the CMake sample", () => {
    const root = copyOf("samples/cmake-stats");
    sh("cmake -G Ninja -B build && ninja -C build", root);
    const { culprits, report } = search(["--good", "-O2", "--bad", "-O2 -ffast-math", "build"], root);
    expect([culprits, report.culprits[0].tests]).to.deep.equal([["src/series.c"], ["series"]]);
  });

  itWith(["cmake", "ninja"], "of CTest: each culprit has its tests, and those that always fail are left out", () => {
    const root = cmakeBuild({
      more: `add_test(NAME own COMMAND app own)
add_test(NAME own.again COMMAND sh -c "./app own")
add_test(NAME first COMMAND touch marker)
add_test(NAME shared COMMAND sh -c "test -e marker && ./app shared")
set_tests_properties(shared PROPERTIES DEPENDS first)
add_test(NAME other COMMAND other)
add_test(NAME hopeless COMMAND false)
`,
    });
    const { report, notes } = search([...LEVELS, "build"], root);
    expect(report.culprits.map(({ members, tests }) => [members[0].file, tests])).to.have.deep.members([
      ["own.c", ["own", "own.again"]],
      ["shared.c", ["shared"]],
    ]);
    expect(report.suite).to.deep.equal({
      tool: "CTest",
      tests: 6,
      regressing: ["own", "own.again", "shared"],
      leftOut: ["hopeless"],
    });
    expect([notes.includes("hopeless"), report.test]).to.deep.equal([true, "3 of CTest's 6 tests"]);
  });

  itWith(["cmake", "ninja"], "run whole when a test needs an earlier one without saying so", () => {
    const more =
      'add_test(NAME first COMMAND touch marker)\nadd_test(NAME second COMMAND sh -c "test -e marker && ./app own")\n';
    expect(search([...LEVELS, "build"], cmakeBuild({ more })).culprits).to.deep.equal(["own.c"]);
  });
});

describeTwice("Meson", () => {
  const mesonBuild = () => {
    const root = write({
      ...PARTS,
      "meson.build": `project('parts', 'c')
generated = configure_file(input: 'template.txt', output: 'generated.c', copy: true)
box = static_library('box', 'spare.c', 'archived.c')
app = executable('app', 'app.c', 'own.c', generated, link_with: [box, shared_library('so', 'shared.c', version: '1.2.0')], link_args: '-ldl')
test('archived', app, args: 'archived')
test('shared', app, args: 'shared', suite: 'slow')
test('other', executable('other', 'other.c', link_with: box))
`,
    });
    sh("meson setup build && ninja -C build", root);
    return root;
  };

  itWith(["meson", "ninja"], "runs its own tests", () => {
    const { culprits, suite } = search([...LEVELS, "build"], mesonBuild());
    expect([culprits, suite?.regressing]).to.deep.equal([
      ["archived.c", "shared.c"],
      ["archived", "shared"],
    ]);
  });

  itWith(["meson", "ninja"], "does not rebuild over the mix in `meson test`", () => {
    const root = mesonBuild();
    const test = ["--test", "meson test -C build archived", "build"];
    expect(search([...LEVELS, ...test], root).culprits).to.deep.equal(["archived.c"]);
    sh("touch archived.c", root);
    expect(refusal([...LEVELS, ...test], root)).to.match(/the test rebuilds .*\n.*--no-rebuild/);
  });
});

describe("a Ninja file", () => {
  itWith(["ninja", "aarch64-linux-gnu-gcc", "qemu-aarch64"], "for another CPU runs through qemu-user", () => {
    const root = write({
      ...PARTS,
      "main.c": "int archived(void), own(void);\nint main(void) { return own() > 1 || archived(); }\n",
      "build.ninja": `rule cc
  command = aarch64-linux-gnu-gcc -c $in -o $out
rule ar
  command = rm -f $out && aarch64-linux-gnu-ar rcs $out $in
rule link
  command = aarch64-linux-gnu-gcc -static @$out.rsp -o $out
  rspfile = $out.rsp
  rspfile_content = $in
build main.o: cc main.c
build own.o: cc own.c
build archived.o: cc archived.c
build libbox.a: ar own.o archived.o
build main: link main.o libbox.a
`,
    });
    sh("ninja", root);
    expect(search([...LEVELS, "--test", "qemu-aarch64 ./main"], root).culprits).to.deep.equal(["archived.c"]);
  });
});

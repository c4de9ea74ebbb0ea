import { expect } from "chai";
import { ninjaBuild, recorded } from "../support/builds.js";
import { itWith, LEVELS, search } from "../support/command.js";
import { abc, project, sh, telltale, write } from "../support/project.js";
import { RECENT } from "../support/recent.js";

const cmakeLists = (text: string) => `cmake_minimum_required(VERSION 3.20)\nproject(p C)\ninclude(CTest)\n${text}\n`;
const APP = {
  ...abc("return b();"),
  "CMakeLists.txt": cmakeLists("add_executable(app main.c b.c)\nadd_test(NAME t COMMAND app)"),
};

describe("a build as people write it", () => {
  itWith(["cmake", "ninja"], "with several configurations, of which one is built", () => {
    const root = write(APP);
    sh('cmake -G "Ninja Multi-Config" -B build && cmake --build build --config Release', root);
    const { report } = search([...LEVELS, "build"], root);
    expect(report.culprits.map(({ members }) => members[0].object)).to.deep.equal([
      "build/CMakeFiles/app.dir/Release/b.c.o",
    ]);
  });

  itWith(["cmake", "ninja"], "with a launcher before each command", () => {
    const root = write(APP);
    sh("cmake -G Ninja -B build -DCTEST_USE_LAUNCHERS=ON && ninja -C build", root);
    expect(search([...LEVELS, "build"], root).culprits).to.deep.equal(["b.c"]);
  });

  itWith(["gcc", "ninja"], "with a thin archive of archives", () => {
    const more = "build in.a: run | b.o\n line = ar crT in.a b.o\nbuild all.a: run | in.a\n line = ar crT all.a in.a";
    expect(
      search([...LEVELS, "."], ninjaBuild({ more, after: "all.a", link: "gcc main.o all.a -o app" })).culprits,
    ).to.deep.equal(["b.c"]);
  });

  itWith(["gfortran"], "with a large COMMON block in two programs", () => {
    const common = "common /big/ a(100000)\n";
    const files = {
      "bug.f90": `logical function wraps(i)\n${common}a(1) = 1\nj = i + 100\nwraps = j < i\nend\n`,
      "main.f90": `logical wraps\n${common}if (.not. wraps(2147483600)) stop 1\na(2) = a(1)\nend\n`,
      "tool.f90": `${common}a(3) = 1\nend\n`,
    };
    const root = project(
      files,
      Object.keys(files).map((name) => `gfortran -mcmodel=medium -c ${name}`),
    );
    expect(search([...LEVELS, "--depth", "function", "--target", "main.f90"], root).functions).to.deep.equal([
      "bug.f90:wraps",
    ]);
  });

  itWith([`${RECENT}/bin/meson`, "meson", "ninja"], "configured by another Meson than the one on the PATH", () => {
    const root = write({
      ...abc("return b();"),
      "meson.build": "project('p', 'c')\ntest('t', executable('app', 'main.c', 'b.c'))\n",
    });
    sh(`'${RECENT}/bin/meson' setup build && ninja -C build`, root);
    expect(search([...LEVELS, "build"], root).culprits).to.deep.equal(["b.c"]);
  });

  itWith(["gfortran", "flang-new-19"], "with another Fortran compiler on each side", () => {
    const files = {
      "which.F90":
        "subroutine which\n#ifdef __flang__\nprint '(a)', 'one'\n#else\nprint '(a)', 'another'\n#endif\nend\n",
      "main.f90": "call which\nend\n",
    };
    const root = project(files, ["gfortran -c which.F90", "gfortran -c main.f90"]);
    const { culprits, runs } = search(["--bad-compiler", "flang-new-19", "--good", "-O1", "--bad", "-O1"], root);
    expect([culprits, runs.some(({ verdict }) => verdict === "skip")]).to.deep.equal([["which.F90"], false]);
  });

  itWith(["gcc", "ninja", "patchelf"], "whose program finds its library only after patchelf", () => {
    const more = "build lib/libb.so: run | b.o\n line = gcc -shared b.o -Wl,-soname,libb.so -o lib/libb.so";
    const link = "gcc main.o -Llib -lb -o app && patchelf --set-rpath '$$ORIGIN/lib' app && strip app";
    const { culprits, notes } = search(
      [...LEVELS, "--test", "./app", "."],
      ninjaBuild({ more, link, after: "lib/libb.so" }),
    );
    expect([culprits, notes]).to.deep.equal([["b.c"], ""]);
  });

  itWith(["gcc"], "whose test notices strip", () => {
    const root = recorded(write(abc("return b();")), "gcc -c main.c b.c && gcc main.o b.o -o app && strip app");
    const { culprits, stderr } = search([...LEVELS, "--test", "./app || nm app | grep -q main"], root);
    expect(culprits).to.deep.equal(["b.c"]);
    expect(stderr).to.match(/stripping them, as the build does/);
  });
});

describe("a program that the build compiles and runs", () => {
  const FILES = {
    "gen.c":
      '#include <stdio.h>\nint value(void);\nint main(int argc, char **argv) { printf("#define VALUE %d\\n", value()); }\n',
    "value.c": `int spare(int x) { return x * 3; }\n${telltale("value")}`,
    "use.h": '#include "value.h"\n',
    "main.c": '#include "use.h"\nint main(void) { return VALUE; }\n',
  };
  const CMAKE = cmakeLists(`add_executable(gen gen.c value.c)
add_custom_command(OUTPUT value.h COMMAND gen > value.h DEPENDS gen)
add_executable(app main.c value.h)
target_include_directories(app PRIVATE \${CMAKE_BINARY_DIR})
add_test(NAME t COMMAND app)`);

  for (const [generator, flags] of [
    ["Ninja", "-O0"],
    ["Ninja", "-O2"],
    ["Unix Makefiles", "-O0"],
  ]) {
    itWith(
      ["cmake", "ninja", "make"],
      `is mixed, with what includes its header: ${generator}, built at ${flags}`,
      () => {
        const root = write({ ...FILES, "CMakeLists.txt": CMAKE });
        sh(
          `cmake -G '${generator}' -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_C_FLAGS=${flags} && cmake --build build`,
          root,
        );
        const { functions, notes } = search([...LEVELS, "--depth", "function", "build"], root);
        expect([functions, notes]).to.deep.equal([["value.c:value"], ""]);
      },
    );
  }

  const BY_HAND = "gcc gen.c value.c -o gen && ./gen > value.h && gcc main.c -o app";

  itWith(["gcc"], "is mixed in a recorded build", () => {
    expect(search([...LEVELS, "--test", "./app"], recorded(write(FILES), BY_HAND)).culprits).to.deep.equal(["value.c"]);
  });

  itWith(["gcc"], "fails the mix if it crashes", () => {
    const root = recorded(
      write({ ...FILES, "gen.c": FILES["gen.c"].replace("{ printf", "{ if (value()) __builtin_trap(); printf") }),
      BY_HAND,
    );
    const { culprits, report } = search([...LEVELS, "--test", "./app"], root);
    expect([culprits, report.culprits[0].failure.ending]).to.deep.equal([["value.c"], "the generator gen fails"]);
  });

  itWith(["gcc", "ninja"], "is mixed if only the test reads what it writes, through a second one", () => {
    const rules = `rule run\n command = $line
build gen: run | gen.c value.c\n line = gcc gen.c value.c -o gen
build copy: run | copy.c\n line = gcc copy.c -o copy
build first.txt: run | gen\n line = ./gen > first.txt
build second.txt: run | copy first.txt\n line = ./copy < first.txt > second.txt\n`;
    const copy = "#include <stdio.h>\nint main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); }\n";
    const root = write({ ...FILES, "copy.c": copy, "build.ninja": rules });
    sh("ninja", root);
    expect(search([...LEVELS, "--test", "grep -q 'VALUE 0' second.txt", "."], root).culprits).to.deep.equal([
      "value.c",
    ]);
  });
});

import { expect } from "chai";
import { cmakeLists, recorded } from "../support/builds.js";
import { itWith, LEVELS, optbisect, refusal, search } from "../support/command.js";
import { scratch, sh, snapshot, telltale, write } from "../support/project.js";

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

  const WAYS = {
    "a copy only if it differs":
      "add_custom_command(OUTPUT value.h COMMAND gen > new.h COMMAND ${CMAKE_COMMAND} -E copy_if_different new.h value.h DEPENDS gen)\nadd_custom_target(made DEPENDS value.h)",
    "a script, and a step after that":
      "add_custom_command(OUTPUT first.txt COMMAND env GEN=$<TARGET_FILE:gen> sh ${CMAKE_SOURCE_DIR}/run.sh DEPENDS gen)\nadd_custom_command(OUTPUT value.h COMMAND sort first.txt > value.h DEPENDS first.txt)\nadd_custom_target(made DEPENDS value.h)",
    "a custom target": "add_custom_target(made COMMAND gen > value.h)",
    "a command after its link":
      "add_custom_command(TARGET gen POST_BUILD COMMAND gen > value.h)\nadd_custom_target(made)\nadd_dependencies(made gen)",
  };
  const builtBy = (generator: string, steps: string, files = {}) => {
    const lists = `add_executable(gen gen.c value.c)\n${steps}\nadd_executable(app main.c)\nadd_dependencies(app made)
target_include_directories(app PRIVATE \${CMAKE_BINARY_DIR})\nadd_test(NAME t COMMAND app)`;
    const root = write({ ...FILES, "run.sh": "$GEN >first.txt\n", "CMakeLists.txt": cmakeLists(lists), ...files });
    sh(`cmake -G '${generator}' -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && cmake --build build`, root);
    return root;
  };

  for (const generator of ["Ninja", "Unix Makefiles"]) {
    for (const [way, steps] of Object.entries(WAYS)) {
      itWith(["cmake", "ninja", "make"], `is mixed behind ${way}: ${generator}`, () => {
        expect(search([...LEVELS, "build"], builtBy(generator, steps)).culprits).to.deep.equal(["value.c"]);
      });
    }

    itWith(["cmake", "ninja", "make"], `does nothing else again that its step or another does: ${generator}`, () => {
      const outside = scratch();
      const steps = `add_custom_target(made COMMAND gen > value.h COMMAND cp value.h ${outside} COMMAND sh -c "test ! -e ${outside}/once" VERBATIM)
add_custom_target(deploy COMMAND gen > value.h COMMAND gen > ${outside}/deployed)`;
      const root = builtBy(generator, steps, { "value.c": "int value(void) { return 0; }\n" });
      write({ once: "", "value.h": "the user's" }, outside);
      const before = snapshot(outside);
      expect(search([...LEVELS, "--confidence", "0.5", "build"], root).outcome).to.equal("clean");
      expect(snapshot(outside)).to.deep.equal(before);
    });
  }

  for (const [way, more] of [
    ["its output captured", ""],
    ["an environment, which hides its command", ", env: {'LINES': 'one\\ntwo'}"],
  ]) {
    itWith(["meson", "ninja"], `is mixed with its library under Meson, with ${way}`, () => {
      const root = write({
        ...FILES,
        "meson.build": `project('p', 'c')
gen = executable('gen', 'gen.c', link_with: shared_library('value', 'value.c', version: '1.2.3'))
test('t', executable('app', 'main.c', custom_target(output: 'value.h', command: gen, capture: true${more})))\n`,
      });
      sh("meson setup build && ninja -C build", root);
      expect(search([...LEVELS, "build"], root).culprits).to.deep.equal(["value.c"]);
    });
  }

  itWith(["gcc", "make"], "is mixed in a recorded recipe with a pipe, if only the test reads its file", () => {
    const makefile = "value.dat: gen\n\t./gen | sort >$@\ngen: gen.c value.c\n\tgcc $^ -o $@\n";
    const root = recorded(write({ ...FILES, Makefile: makefile }), "make");
    expect(search([...LEVELS, "--test", "grep -q 'VALUE 0' value.dat"], root).culprits).to.deep.equal(["value.c"]);
  });

  itWith(["gcc", "make"], "is mixed beside another that ran at the same time, though neither names its file", () => {
    const files = {
      ...FILES,
      "gen.c": `#include <stdio.h>\n#include <unistd.h>\nint value(void);
int main(void) { while (access("other.h", F_OK)) usleep(1000); fprintf(fopen("value.h", "w"), "#define VALUE %d\\n", value()); }\n`,
      "other.c": '#include <stdio.h>\nint main(void) { fputs("\\n", fopen("other.h", "w")); }\n',
      Makefile:
        "app: first second\n\tgcc main.c -o app\nfirst: tools\n\t./gen\nsecond: tools\n\tsleep 0.2\n\t./other\ntools:\n\tgcc gen.c value.c -o gen\n\tgcc other.c -o other\n",
    };
    expect(search([...LEVELS, "--test", "./app"], recorded(write(files), "make -j2")).culprits).to.deep.equal([
      "value.c",
    ]);
  });

  itWith(["gcc"], "is not called clean by a test that never meets its work", () => {
    const root = recorded(write(FILES), BY_HAND);
    expect(refusal([...LEVELS, "--test", "true"], root)).to.contain("never ran the mixed code");
  });

  itWith(["cmake", "ninja"], "is found in a build that is large enough to be left as built", () => {
    const spare = Object.fromEntries(
      [1, 2, 3, 4, 5, 6].map((n) => [`s${n}.c`, `int s${n}(int x) { return x * ${n}; }\n`]),
    );
    const lists = CMAKE.replace("app main.c", `app main.c ${Object.keys(spare).join(" ")}`);
    for (const flags of ["-O0", "-O2"]) {
      const root = write({ ...FILES, ...spare, "CMakeLists.txt": lists });
      sh(`cmake -G Ninja -B build -DCMAKE_C_FLAGS=${flags} && ninja -C build`, root);
      expect(search([...LEVELS, "build"], root).culprits).to.deep.equal(["value.c"]);
    }
  });

  itWith(["gcc"], "is not taken for the writer of what another tool makes later", () => {
    const files = { ...FILES, "value.c": "int value(void) { return 0; }\n", "late.in": "int late;\n" };
    const root = recorded(
      write(files),
      "gcc gen.c value.c -o gen && ./gen >value.h && sort late.in >late.c && gcc main.c late.c -o app",
    );
    const { outcome, notSearched } = search([...LEVELS, "--confidence", "0.5", "--test", "./app"], root);
    expect([outcome, notSearched]).to.deep.equal(["clean", undefined]);
  });

  itWith(["gcc"], "leaves a passing bad build in doubt if it cannot be run again, unless that is accepted", () => {
    const root = write({
      "gen.c": '#include <stdio.h>\nint main(void) { printf("int table = %d;", getchar() - 48); }',
      "main.c": "extern int table;\nint main(void) { return table; }",
    });
    recorded(root, "gcc gen.c -o gen; echo 0 | ./gen >table.c; gcc main.c table.c -o app");
    const options = [...LEVELS, "--confidence", "0.5", "--test", "./app"];
    const { outcome, notSearched, notes } = search(options, root);
    expect([outcome, notSearched]).to.deep.equal(["inconclusive", ["table.c"]]);
    expect(notes).to.contain("wrote by running gen.");
    expect(search([...options, "--exclude", "table.c"], root).outcome).to.equal("clean");
  });

  itWith(["gcc"], "leaves it in doubt too if the build has removed it", () => {
    const { outcome, notSearched } = search(
      [...LEVELS, "--confidence", "0.5", "--test", "./app"],
      recorded(write(FILES), `${BY_HAND} && rm gen`),
    );
    expect([outcome, notSearched]).to.deep.equal(["inconclusive", ["value.h"]]);
  });

  itWith(["gcc", "gfortran"], "reaches the users of a module that it writes", () => {
    const files = {
      ...FILES,
      "gen.c": FILES["gen.c"].replace("#define VALUE %d", "module made\\ninteger, parameter :: value = %d\\nend"),
      "main.f90": "use made\nif (value /= 0) stop 1\nend\n",
    };
    const root = recorded(
      write(files),
      "gcc gen.c value.c -o gen && ./gen >made.f90 && gfortran -c made.f90 && gfortran main.f90 made.o -o app",
    );
    expect(search([...LEVELS, "--test", "./app"], root).culprits).to.deep.equal(["value.c"]);
  });

  itWith(["gcc"], "reaches through a precompiled header", () => {
    const root = recorded(write(FILES), BY_HAND.replace("gcc main.c", "gcc use.h -o use.h.gch && gcc main.c"));
    expect(search([...LEVELS, "--test", "./app"], root).culprits).to.deep.equal(["value.c"]);
  });

  itWith(["gcc", "make"], "is not blamed for a clock in its output", () => {
    const files = {
      "gen.c": `#include <stdio.h>\n#include <time.h>\nint main(void) {
  struct timespec now;\n  timespec_get(&now, TIME_UTC);\n  printf("#define BUILT %ld\\n", now.tv_nsec);\n}\n`,
      "value.c": telltale("value"),
      "main.c":
        '#include <stdio.h>\n#include "built.h"\nint value(void);\nint main(void) { printf("%d %d\\n", BUILT, value()); }\n',
      Makefile: "app: built.h\n\tgcc main.c value.c -o app\nbuilt.h:\n\tgcc gen.c -o gen\n\t./gen >$@\n",
    };
    expect(search([...LEVELS, "--target", "app"], recorded(write(files), "make")).culprits).to.deep.equal(["value.c"]);
  });

  itWith(["gcc"], "does not have its declarations compared with another program's", () => {
    const root = recorded(
      write({ ...FILES, "gen.c": FILES["gen.c"].replace("value());", "BAD);") }),
      BY_HAND.replace("gcc gen.c", "gcc -DBAD=0 gen.c"),
    );
    const [{ cause }] = search(["--good", "-DBAD=0", "--bad", "-DBAD=1", "--depth", "cause", "--test", "./app"], root)
      .report.culprits;
    expect(cause.evidence.join("\n")).to.not.contain("declared differently");
  });

  itWith(["cmake", "ninja"], "keeps a sign-off from calling the release safe", () => {
    const root = builtBy("Ninja", WAYS["a custom target"]);
    const { status, stdout } = optbisect(
      ["signoff", ...LEVELS, "--depth", "file", "--json", "--work-dir", scratch(), "build"],
      root,
    );
    expect([status, JSON.parse(stdout).pins.map(({ file }) => file)]).to.deep.equal([1, ["value.c"]]);
  });

  for (const [mistake, line, text] of [
    [
      "signed-overflow",
      2,
      "int wraps(int x) {\n  int y = x + 100;\n  return y > x;\n}\nvolatile int large = 2147483600;\nint value(void) { return wraps(large); }\n",
    ],
    [
      "type-punning",
      4,
      "__attribute__((noipa)) int stored(int *i, float *f) {\n  *i = 1;\n  *f = 0;\n  return *i;\n}\nint cell;\nint value(void) { return stored(&cell, (float *)&cell); }\n",
    ],
  ] as const) {
    itWith(["gcc"], `is watched by the checks, which prove ${mistake}`, () => {
      const root = recorded(write({ ...FILES, "value.c": text }), BY_HAND);
      const { cause } = search([...LEVELS, "--depth", "cause", "--test", "./app"], root).report.culprits[0];
      expect([cause.fault, cause.mistake, cause.at.file], cause.evidence.join("\n")).to.deep.equal([
        "source",
        mistake,
        "value.c",
      ]);
      expect(cause.at.line).to.be.within(line - 1, line);
    });
  }
});

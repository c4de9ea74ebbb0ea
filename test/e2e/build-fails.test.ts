import { expect } from "chai";
import { itWith, LEVELS, optbisect, refusal, search } from "../support/command.js";
import { abc, cProject, project, scratch, sh, write } from "../support/project.js";

const LTO = ["--good", "-O2", "--bad", "-O2 -flto"];
const FAILS = ["--build-fails", "--depth", "cause"];
const REFUSES = "#ifdef __OPTIMIZE__\n#error not optimised, please\n#endif\n";

/** As a packager has it: the program `ok` is built, and `t` does not link. */
function halfBuilt(targets = "add_executable(ok ok.c)\nadd_test(ok ok)\n") {
  const root = write({
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)\nproject(k C)\nenable_testing()\n${targets}add_executable(t t.c table.c)\nadd_test(t t)\n`,
    "ok.c": "int main(void) { return 0; }\n",
    "t.c": "int first(void);\nint main(void) { return first(); }\n",
    "table.c":
      'int spare = 3;\nint table[2] = {0, 1};\n__asm__(".text\\n.globl first\\nfirst: movl table(%rip), %eax\\nret");\n',
  });
  sh('cmake -G Ninja -B b -DCMAKE_C_FLAGS="-O2 -flto" && ! ninja -k0 -C b', root);
  return root;
}

describe("a build that fails", () => {
  itWith(["gcc"], "names each file that does not compile, with the message, and can be replayed", () => {
    const files = abc("return a() + b() + c() > 9;");
    const [root, workDir] = [
      cProject({ ...files, "a.c": REFUSES + files["a.c"], "c.c": REFUSES + files["c.c"] }),
      scratch(),
    ];
    expect(refusal(LEVELS, root)).to.match(/does not compile on the bad side[^]*--build-fails/);
    const { culprits, report, stderr } = search([...LEVELS, ...FAILS], root, { workDir });
    expect([culprits, report.restPasses, report.test]).to.deep.equal([["a.c", "c.c"], true, "the build"]);
    expect(report.culprits[0].failure.unbuilt).to.equal("compile");
    expect(stderr).to.match(/The compiler says:\n.*a\.c:2:2: error: #error not optimised, please/);
    const again = (command: string) => optbisect([command, report.culprits[0].id, "--work-dir", workDir], root);
    expect(again("replay").stdout).to.match(/still fails/);
    expect(again("debug").stderr).to.match(/does not compile, so there is no program/);
    write(files, root);
    expect(again("replay").stdout).to.match(/no longer fails/);
  });

  itWith(["gcc"], "lets the test decide if the bad side builds", () => {
    expect(search([...LEVELS, "--build-fails"], cProject(abc("return b();"))).culprits).to.deep.equal(["b.c"]);
  });

  itWith(["gcc"], "keeps the build's -Werror, and names the warning to let pass", () => {
    const root = cProject(
      {
        "a.c": "int t[4];\nstatic int at(int i) { return t[i]; }\nint f(void) { return at(5); }\n",
        "main.c": "int main(void) { return 0; }\n",
      },
      "-Wall -Werror",
    );
    const { cause } = search([...LEVELS, ...FAILS], root).report.culprits[0];
    expect(cause).to.deep.include({ fault: "unknown", cure: "-Wno-error=array-bounds", at: { file: "a.c", line: 2 } });
  });

  itWith(["clang"], "blames a compiler that crashes, also without a program", () => {
    const files = { "a.c": "#ifdef __OPTIMIZE__\n#pragma clang __debug crash\n#endif\n", "b.c": "int b;\n" };
    const { culprits, report } = search([...LEVELS, ...FAILS], project(files, ["clang -c a.c", "clang -c b.c"]));
    expect([culprits, report.culprits[0].cause.fault]).to.deep.equal([["a.c"], "compiler"]);
  });

  itWith(["gfortran"], "does not blame the users of a module that does not compile", () => {
    const files = { "m.F90": `${REFUSES}module m\ninteger :: k = 1\nend\n`, "p.f90": "use m\nprint *, k\nend\n" };
    const root = project(files, ["gfortran -c m.F90", "gfortran -c p.f90"]);
    expect(search([...LEVELS, "--build-fails"], root).culprits).to.deep.equal(["m.F90"]);
  });

  itWith(["gfortran"], "names both lines of a COMMON block that the link refuses", () => {
    const files = {
      "a.f90": "subroutine a\ncommon /s/ k(9)\nk = 0\nend\n",
      "p.f90": "common /s/ x(2)\ncall a\nprint *, x\nend\n",
    };
    const root = project(files, ["gfortran -c a.f90", "gfortran -c p.f90"]);
    const args = ["--good", "-O2", "--bad", "-O2 -flto -Werror=lto-type-mismatch", ...FAILS];
    const { cause } = search(args, root).report.culprits[0];
    expect(cause.mistake).to.equal("mismatched-declaration");
    expect(cause.evidence.join()).to.include("a.f90:2").and.include("p.f90:1");
  });

  itWith(
    ["gcc", "cmake", "ninja"],
    "searches a half-built folder, down to the variable that only assembly uses",
    () => {
      const root = halfBuilt();
      expect(refusal([...LTO, "b"], root)).to.match(/t does not link[^]*undefined reference[^]*--build-fails/);
      const [{ members, cause, failure }] = search([...LTO, ...FAILS, "b"], root).report.culprits;
      expect(members).to.have.length(1);
      expect(members[0]).to.include({ file: "table.c", variable: "table", line: 2 });
      expect([failure.unbuilt, cause.mistake, cause.at.line, cause.workaround.text]).to.deep.equal([
        "link",
        "asm-symbol",
        3,
        "__attribute__((used))",
      ]);
    },
  );

  itWith(
    ["gcc", "cmake", "ninja"],
    "searches a folder in which nothing has linked, without what the good side does not build",
    () => {
      const root = halfBuilt(
        'file(WRITE ${CMAKE_BINARY_DIR}/broken.c "not C")\nadd_executable(broken ${CMAKE_BINARY_DIR}/broken.c)\n',
      );
      expect(refusal([...LTO, "b"], root)).to.match(/nothing has been built[^]*--build-fails/);
      const { culprits, notes } = search([...LTO, "--build-fails", "b"], root);
      expect(culprits).to.deep.equal(["table.c"]);
      expect(notes).to.match(/good side does not build them either: b\/broken/);
    },
  );
});

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cmakeBuild, recorded } from "../support/builds.js";
import { itWith, LEVELS, optbisect, refusal, search } from "../support/command.js";
import { copyOf, cProject, project, scratch, sh, telltale, write } from "../support/project.js";

const DEEP = [...LEVELS, "--depth", "function"];
const OPTIMISED = "#ifdef __OPTIMIZE__\n#define OPTIMISED 1\n#else\n#define OPTIMISED 0\n#endif\n";

describe("the function level", () => {
  itWith(["gcc"], "finds several culprits in one file, with one compile for each twin", () => {
    const root = cProject({
      "main.c":
        "int a(void), b(void), c(void), d(void), e(void);\nint main(void) { return a() || c() || (b() && e()) || d() > 1; }\n",
      "one.c": ["a", "b", "c", "d"].map(telltale).join(""),
      "two.c": telltale("e"),
    });
    const workDir = scratch();
    const found = search([...DEEP, "--only", "one.c"], root, { workDir });
    expect(found.functions).to.deep.equal(["one.c:a", "one.c:c"]);
    expect(found.stats.compiles, "three units, one bad, and two pairs of twins").to.equal(8);
    expect(search([...DEEP, "--only", "one.c"], root, { workDir }).stats.compiles).to.equal(0);
    const ids = (depth) => search([...LEVELS, "--depth", depth], root, { workDir }).report.culprits.map(({ id }) => id);
    expect(ids("function")).to.not.include.members(ids("file"));
  });

  for (const compiler of ["gcc", "clang"]) {
    itWith([compiler], `names an inlined helper, in its header, with ${compiler}`, () => {
      const files = {
        "helper.h": `${OPTIMISED}static inline int helper(int x) { return x + OPTIMISED; }\n`,
        "main.c": `#include "helper.h"
static int between(int x) { return helper(x) * 2; }
int host(int x) { return between(x); }
int second_host(int x) { return helper(x); }
int (*volatile hosts[])(int) = {host, second_host};
int main(void) { return hosts[0](0) + hosts[1](0); }
`,
      };
      const { report } = search(DEEP, project(files, [`${compiler} -c main.c`]));
      expect(report.culprits.map(({ members }) => members)).to.deep.equal([
        [
          {
            kind: "unit",
            file: "main.c",
            object: "main.o",
            function: "helper",
            symbol: "helper",
            line: 6,
            header: "helper.h",
            inlinedInto: "host",
          },
        ],
      ]);
    });
  }

  itWith(["g++"], "names an inline helper although another unit's copy comes first, and never a library's", () => {
    const files = {
      "near.hpp": "#include <cmath>\nnamespace geo { inline bool usable(double x) { return std::isfinite(x); } }\n",
      "first.cpp": '#include "near.hpp"\nbool (*keeps)(double) = geo::usable;\n',
      "main.cpp": '#include "near.hpp"\nvolatile double zero;\nint main() { return geo::usable(1 / zero); }\n',
    };
    const root = project(files, ["g++ -c first.cpp", "g++ -c main.cpp"]);
    expect(search(["--good", "-O2", "--bad", "-O2 -ffast-math", "--depth", "function"], root).functions).to.deep.equal([
      "main.cpp:geo::usable",
    ]);
  });

  itWith(["gcc"], "goes on to the user's exact flags when the barrier hides the failure", () => {
    const root = cProject({
      "main.c": "int punned(void), innocent(int);\nint main(void) { return punned() + innocent(0); }\n",
      "pun.c": `__attribute__((noinline)) static void clear(float *f) { *f = 0; }
int innocent(int x) { return x * 3; }
int word;
int *volatile place = &word;
int punned(void) { int *p = place; *p = 1; clear((float *)p); return *p; }
`,
    });
    const [member] = search(DEEP, root).report.culprits[0].members;
    expect([member.function, member.among]).to.deep.equal([undefined, ["punned", "clear"]]);
  });

  itWith(["gcc"], "blames the variables when only their values differ", () => {
    const root = cProject({ "main.c": `${OPTIMISED}int start = OPTIMISED;\nint main(void) { return start; }\n` });
    expect(search(DEEP, root).report.culprits[0].members[0].among).to.deep.equal([
      "the variables and their initialisers",
    ]);
  });

  itWith(["gcc", "tcc"], "keeps the file and says why when nothing works", () => {
    const resized = cProject({
      "main.c": `${OPTIMISED}int table[1 + OPTIMISED];\nint main(void) { return OPTIMISED; }\n`,
    });
    const found = search(DEEP, resized);
    expect([found.functions, found.notes]).to.deep.equal([
      ["main.c"],
      "No function is named in main.c: its object cannot be edited: table has another size on each side.",
    ]);
    const unknown = project({ "main.c": "int main(void) { return FAULT; }\n" }, ["tcc -c main.c"]);
    expect(search(["--good", "-DFAULT=0", "--bad", "-DFAULT=1", "--depth", "function"], unknown).notes).to.match(
      /No function is named in main.c: the objects of tcc/,
    );
  });

  itWith(["cmake", "ninja"], "works inside archives and shared libraries", () => {
    const { functions } = search([...DEEP, "--test", "build/app shared && build/app archived", "build"], cmakeBuild());
    expect(functions).to.deep.equal(["archived.c:archived", "shared.c:shared"]);
  });

  itWith(["make"], "works under `make check`", () => {
    const root = recorded(copyOf("samples/make-ledger"), "make");
    expect(
      search(["--good", "-O1", "--bad", "-O2", "--depth", "function", "--test", "make check"], root).functions,
    ).to.deep.equal(["money.c:money_add"]);
  });
});

describe("Fortran by its pieces", () => {
  const files = {
    "all.F90": `${OPTIMISED}module constants
integer, parameter :: base = 0
end module
block data
common /pool/ k
data k /0/
end
integer function spare()
spare = OPTIMISED
end
integer function guilty()
use constants
common /pool/ k
guilty = base + k + OPTIMISED
end
integer, external :: guilty
if (guilty() > 0) error stop
end
`,
  };

  itWith(["gfortran"], "is searched on request", () => {
    const [member] = search([...DEEP, "--function-method", "split"], project(files, ["gfortran -c all.F90"])).report
      .culprits[0].members;
    expect([member.function, member.symbol, member.line]).to.deep.equal(["guilty", "guilty_", 16]);
  });

  itWith(["gfortran"], "is searched by itself under a compiler whose objects are not edited", () => {
    const driver = '#!/bin/sh\ncase "$1" in --version) echo "Other Fortran 1.0";; *) exec gfortran "$@";; esac\n';
    const root = project({ ...files, fc: driver }, ["./fc -c all.F90"]);
    expect(search(DEEP, root).functions).to.deep.equal(["all.F90:guilty"]);
    expect(search([...DEEP, "--function-method", "object"], root).functions).to.deep.equal(["all.F90"]);
  });
});

describe("split", () => {
  const source = "subroutine One\nend\n! about two\nfunction two()\nend function\n";

  it("writes the pieces, and overwrites nothing", () => {
    const root = write({ "a.f90": source, "taken/two.f90": "mine" });
    expect(optbisect(["split", "a.f90", "--out", "new"], root).stdout).to.equal("new/one.f90\nnew/two.f90\n");
    expect(sh("cat new/one.f90 new/two.f90", root)).to.equal(source);
    expect(refusal(["split", "a.f90", "--out", "taken"], root)).to.include("taken/two.f90 exists already");
    expect(readdirSync(join(root, "taken"))).to.deep.equal(["two.f90"]);
  });

  it("names a unit that has no end, and the form that it assumed", () => {
    const root = write({ "a.f90": source.replace("end function\n", ""), "free.f": source });
    expect(refusal(["split", "a.f90", "--out", "o"], root)).to.match(
      /function two, which starts at line 4, has no END\n.*--form fixed/,
    );
    expect(optbisect(["split", "free.f", "--form", "free", "--out", "o"], root).stdout).to.equal("o/one.f\no/two.f\n");
  });
});

describe("a method that a header declares", () => {
  itWith(["clang++"], "is named at its definition", () => {
    const files = {
      "box.h": "struct Box {\n  int size;\n  bool wraps() const;\n};\n",
      "box.cpp": '#include "box.h"\n\nbool Box::wraps() const\n{\n  int more = size + 100;\n  return more < size;\n}\n',
      "main.cpp": '#include "box.h"\nint main() { return !Box{2147483600}.wraps(); }\n',
    };
    const root = project(files, ["clang++ -c box.cpp", "clang++ -c main.cpp"]);
    const [{ line, header }] = search([...LEVELS, "--depth", "function"], root).report.culprits[0].members;
    expect([line, header]).to.deep.equal([3, undefined]);
  });
});

import { expect } from "chai";
import { itWith, LEVELS, refusal, search } from "../support/command.js";
import { abc, cProject, project, sh, telltale } from "../support/project.js";

describe("the link of a bare database", () => {
  itWith(["gcc", "g++", "gfortran", "ldc2"], "brings what each language needs", () => {
    const files = {
      "main.c":
        "#include <math.h>\nint text(void), dee(void); void say_(void);\nint main(int n, char **v) { say_(); return text() + dee() + (cos(n) > 2); }",
      "text.cpp": `#include <string>\n${telltale("told")}extern "C" int text() { return std::string(40, 'x').size() - 40 + told(); }`,
      "say.f90": "subroutine say\nprint *, 'hello'\nend\n",
      "dee.d": "extern (C) int dee() { return 0; }",
    };
    const commands = ["gcc -c main.c", "gcc -c text.cpp", "gfortran -c say.f90", "ldc2 -c dee.d -of=dee.o"];
    expect(search(LEVELS, project(files, commands)).culprits).to.deep.equal(["text.cpp"]);
  });

  itWith(["gcc"], "keeps -fopenmp on every mix", () => {
    const files = {
      ...abc("return a() + b();"),
      "a.c": "int a(void) {\n#pragma omp parallel\n;\nreturn 0; }",
      "b.c": "int b(void) {\n#ifdef _OPENMP\nreturn 1;\n#endif\nreturn 0; }",
    };
    expect(search(["--good", "-O0", "--bad", "-O0 -fopenmp"], cProject(files)).culprits).to.deep.equal(["b.c"]);
  });

  itWith(["gcc"], "lists several mains, and picks one's objects by their symbols", () => {
    const files = {
      "one/main.c": "int helper(void); int main(void) { return helper(); }",
      "one/helper.c": "int helper(void) { return 0; }",
      "two/main.c": "int helper(void); int main(void) { return helper(); }",
      "two/helper.c": telltale("helper"),
    };
    const root = cProject(files);
    expect(refusal(LEVELS, root)).to.match(/--target one\/main\.c\s+--target two\/main\.c/);
    expect(search([...LEVELS, "--target", "two/main.c"], root).culprits).to.deep.equal(["two/helper.c"]);
  });

  itWith(["gcc"], "keeps an object that only a constructor uses, unless it cannot link", () => {
    const files = {
      "main.c": "int state; int main(void) { return state; }",
      "hook.c": `extern int state;\n${telltale("told")}__attribute__((constructor)) static void hook(void) { state = told(); }`,
    };
    expect(search(LEVELS, cProject(files)).culprits).to.deep.equal(["hook.c"]);
    expect(
      search(
        LEVELS,
        cProject({ ...abc("return b();"), "tool.c": "int absent(void); int tool(void) { return absent(); }" }),
      ).culprits,
    ).to.deep.equal(["b.c"]);
  });

  itWith(["gcc"], "takes --link-flags or --link, and says when it needs them", () => {
    const root = cProject({
      ...abc("int outside(void); return b() + outside();"),
      "lib/outside.txt": "int outside(void) { return 0; }",
    });
    sh("cd lib && gcc -x c -c outside.txt && ar rc libout.a outside.o", root);
    expect(refusal(LEVELS, root)).to.match(/does not link[^]*undefined reference to .outside[^]*--link-flags/);
    expect(search([...LEVELS, "--link-flags", "-Llib -lout"], root).culprits).to.deep.equal(["b.c"]);
    expect(search([...LEVELS, "--link", "gcc {flags} {objects} lib/libout.a -o {out}"], root).culprits).to.deep.equal([
      "b.c",
    ]);
  });
});

import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { counter, itWith, LEVELS, search, started, until } from "../support/command.js";
import { copyOf, project, scratch, sh, write } from "../support/project.js";

const TO_CAUSE = ["--good", "-O2", "--bad", "-O3", "--depth", "cause"];

describe("the cause", () => {
  itWith(["gcc"], "has the flag, the pass, the loop, the same IR in every run, and a workaround that works", () => {
    const root = copyOf("samples/c-mixer");
    const [first, second] = [root, copyOf("samples/c-mixer")].map(
      (folder) => search(TO_CAUSE, folder).report.culprits[0],
    );
    expect(first.cause).to.include({ fault: "source", pass: "vect", trigger: "-fvect-cost-model=dynamic" });
    expect(first.members[0].loop).to.equal(9);
    expect(first.cause.evidence.join()).to.match(/UBSan reports at mix.c:\d+: .*misaligned/);
    for (const part of ["before", "after", "diff"])
      expect(readFileSync(first.cause.ir[part], "utf8")).to.equal(readFileSync(second.cause.ir[part], "utf8"));
    expect(readFileSync(first.cause.ir.diff, "utf8")).to.match(/^\+.*vector\(4\) int/m);

    expect(first.cause.workaround).to.include({ kind: "source", where: "above line 3 of mix.c" });
    const lines = readFileSync(join(root, "mix.c"), "utf8").split("\n");
    write({ "mix.c": lines.toSpliced(2, 0, first.cause.workaround.text).join("\n") }, root);
    sh("gcc -O3 *.c -o program -lm && ./program", root);
  });

  itWith(["gcc", "clang"], "is the compiler for sample c-gcc-bug, although -fwrapv cures it", () => {
    const [{ cause }] = search([...LEVELS, "--depth", "cause"], copyOf("samples/c-gcc-bug")).report.culprits;
    expect(cause).to.include({ fault: "compiler", cure: "-fwrapv", pass: "ivcanon" });
  });

  itWith(["gcc", "cmake", "ninja"], "is one flag of -ffast-math for sample cmake-stats", () => {
    const root = copyOf("samples/cmake-stats");
    sh("cmake -G Ninja -B build && ninja -C build", root);
    const [{ cause }] = search(["--good", "-O2", "--bad", "-O2 -ffast-math", "--depth", "cause", "build"], root).report
      .culprits;
    expect(cause).to.include({ fault: "flags", cure: "-fno-finite-math-only", trigger: "-ffinite-math-only" });
  });

  itWith(["gcc"], "names the first function that one command compiles in two ways", () => {
    const { file, tick } = counter();
    const files = {
      cc: `#!/bin/sh\n${tick} exec gcc -DSALT=$(wc -c <${file}) "$@"\n`,
      "main.c": "int salted(void);\nint main(void) { return salted() < 0; }\n",
      "salt.c":
        "int steady(int x) { return x + 1; }\nint salted(void) {\n#ifdef __OPTIMIZE__\n  return -SALT;\n#endif\n  return 0;\n}\n",
    };
    const root = project(files, ["gcc -c main.c -o main.o", "./cc -c salt.c -o salt.o"]);
    const [{ cause }] = search([...LEVELS, "--depth", "cause"], root).report.culprits;
    expect(cause.evidence.join()).to.include("different objects twice: the first function that differs is salted");
    expect(cause).to.not.have.property("pass");
  });

  itWith(["gcc"], "stops at --cause-runs, and keeps what it knows", () => {
    const { report, functions } = search([...TO_CAUSE, "--cause-runs", "2"], copyOf("samples/c-mixer"));
    expect(functions).to.deep.equal(["mix.c:mix_add"]);
    expect(report.runs.filter(({ step }) => step === "pass")).to.deep.equal([]);
    expect(report.culprits[0].cause.evidence.at(-1)).to.include("stopped after 2 runs");
  });

  itWith(["gcc"], "is cut short by Ctrl-C, which keeps the function", async () => {
    const { child, said, ended } = started(
      [...TO_CAUSE, "--test", "sleep 0.1; {}", "--json", "--work-dir", scratch()],
      copyOf("samples/c-mixer"),
    );
    await until(() => said.stderr.includes("✔ function"));
    child.kill("SIGINT");
    expect(await ended).to.equal(130);
    const report = JSON.parse(said.stdout);
    expect([report.interrupted, report.culprits[0].members[0].function]).to.deep.equal([true, "mix_add"]);
  });
});

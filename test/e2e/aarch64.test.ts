import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { recorded } from "../support/builds.js";
import { itWith, LEVELS, search } from "../support/command.js";
import { CASES, layOut } from "../support/corpus.js";
import { ROOT, scratch, sh, write } from "../support/project.js";

const QEMU = "qemu-aarch64 -L /usr/aarch64-linux-gnu";
const GCC = "aarch64-linux-gnu-gcc";

describe("AArch64, under emulation", () => {
  for (const spec of CASES.filter(({ name }) =>
    ["c-signed-overflow", "c-strict-aliasing", "f77-aliased-dummies"].includes(name),
  )) {
    const compiler = `aarch64-linux-gnu-${spec.compiler}`;
    itWith([compiler, GCC, "qemu-aarch64"], `finds the function and the line of ${spec.name}`, () => {
      const args = [
        "--good",
        spec.good,
        "--bad",
        spec.bad,
        "--depth",
        "cause",
        "--test",
        `${QEMU} {}`,
        "--compare",
        "output",
      ];
      const [{ members, cause }] = search(args, layOut({ ...spec, compiler })).report.culprits;
      const [{ file, function: name, line }] = spec.culprits[0];
      expect(members[0]).to.include({ file, function: name, line });
      expect(`${cause.fault} ${cause.at?.file}:${cause.at?.line}`, cause.evidence.join("\n")).to.be.oneOf(
        spec.faultLines.map((at) => `source ${at}`),
      );
    });
  }

  for (const compiler of [GCC, "clang --target=aarch64-linux-gnu"]) {
    itWith([GCC, "clang", "qemu-aarch64"], `finds a function in a shared library, with ${compiler}`, () => {
      const root = write({
        "lib.c":
          "static int seen;\nint note(int x) { return seen += x; }\nint wraps(int x) { note(100); int y = x + 100; return y < x; }\n",
        "main.c": "int wraps(int), note(int);\nint main(void) { return !wraps(2147483600) || note(1) != 101; }\n",
      });
      recorded(
        root,
        `${compiler} -fPIC -c lib.c main.c && ${compiler} -shared lib.o -o libw.so && ${compiler} main.o -L. -lw -Wl,-rpath,$PWD -o app`,
      );
      const { report } = search([...LEVELS, "--depth", "function", "--test", `${QEMU} ./app`], root);
      expect(report.culprits.map(({ members: [member] }) => `${member.function}:${member.line}`)).to.deep.equal([
        "wraps:3",
      ]);
    });
  }

  itWith([GCC], "compiles each C helper", () => {
    const folder = join(ROOT, "src/system");
    const helpers = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".c"));
    expect(helpers).to.have.length.above(5);
    // valgrind's header lies with this machine's.
    for (const name of helpers)
      sh(
        `${GCC} -std=gnu99 -O2 -Werror=implicit-function-declaration -idirafter /usr/include -c '${join(folder, name)}'`,
        scratch(),
      );
  });
});

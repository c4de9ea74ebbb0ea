import { expect } from "chai";
import { itWith, LEVELS, search } from "../support/command.js";
import { abc, cProject } from "../support/project.js";
import { range } from "../support/target.js";

describe("the first runs", () => {
  const many = (body: (unit: number) => string, main: string) => {
    const units = range(40);
    return cProject({
      "main.c": `${units.map((unit) => `int f${unit}(void);\n`).join("")}int main(void) { ${main} }\n`,
      ...Object.fromEntries(
        units.map((unit) => [
          `f${unit}.c`,
          `int f${unit}(void) {\n#ifdef __OPTIMIZE__\n${body(unit)}\n#endif\nreturn 0;\n}\n`,
        ]),
      ),
    });
  };

  itWith(["gcc"], "go to the unit that crashes", () => {
    const root = many(
      (unit) => (unit === 29 ? "*(volatile int *)8 = 0;" : "return 1;"),
      range(40)
        .map((unit) => `f${unit}();`)
        .join(""),
    );
    const { culprits, stats } = search([...LEVELS, "--test", "{}"], root);
    expect([culprits, stats.testRuns]).to.deep.equal([["f29.c"], 6]);
  });

  itWith(["gcc"], "leave out what no symbol reaches", () => {
    const { culprits, stats } = search(
      [...LEVELS, "--test", "{}"],
      many(() => "return 1;", "return f17();"),
    );
    expect(culprits).to.deep.equal(["f17.c"]);
    expect(stats.testRuns).to.be.at.most(6);
  });

  itWith(["gcc"], "still find the culprit when the crash is in an innocent", () => {
    expect(
      search([...LEVELS, "--test", "{}"], cProject(abc("if (c()) abort(); return a() + b() > 2;"))).culprits,
    ).to.deep.equal(["c.c"]);
  });
});

import { expect } from "chai";
import fc from "fast-check";
import { bodyOf, codeOnly } from "../../src/source/c-text.js";
import { formOf, type SourceForm } from "../../src/source/fortran-statements.js";
import { loopsOf, regionAt } from "../../src/source/parallel-loops.js";
import { itWith } from "../support/command.js";
import { sh, write } from "../support/project.js";
import { range } from "../support/target.js";

const bound = fc.integer({ min: -6, max: 9 });
const FREE = formOf("a.f90");

const backwards = (source: string, at: number, form?: SourceForm) => {
  const reversed = loopsOf(source, form)[at].reversed();
  return "text" in reversed ? reversed.text : expect.fail(reversed.refusal);
};

/** Each line that the program prints is one loop's indexes. With every loop reversed, so is every line. */
function printsReversed(name: string, compiler: string, source: string, amount: number, form?: SourceForm) {
  const linesOf = (text: string) =>
    sh(`${compiler} ${name} -o loops && ./loops`, write({ [name]: text }))
      .split("\n")
      .map((line) => line.trim().split(/ +/));
  const forwards = linesOf(source);
  expect(forwards.flat().length).to.be.above(2 * amount);
  expect(linesOf(range(amount).reduce((text, at) => backwards(text, at, form), source))).to.deep.equal(
    forwards.map((line) => line.toReversed()),
  );
}

describe("a loop run backwards", () => {
  itWith(["gcc"], "meets the same indexes in C", () => {
    const headers = fc
      .sample(fc.tuple(fc.nat(9), fc.nat(9), fc.constantFrom("< i++", "<= ++i", "< i+=1", "> i--", ">= --i")), 60)
      .map(([first, last, shape]) => {
        const [relation, step] = shape.split(" ");
        return `for (${relation === ">=" ? "int" : "unsigned"} i = ${first}; i ${relation} ${last}; ${step}) see(i); /* for (;;) */ puts("for (");`;
      });
    const source = `#include <stdio.h>\nvoid see(int i) { printf("%d ", i); }\nint main(void) {\n${headers.join("\n").replaceAll('puts("for (")', 'puts(&"for ("[5])')}\n}\n`;
    printsReversed("loops.c", "gcc", source, headers.length);
  });

  for (const name of ["loops.f90", "loops.f"]) {
    itWith(["gfortran"], `meets the same indexes in ${name}`, () => {
      const loops = fc
        .sample(fc.tuple(bound, bound, fc.constantFrom(1, 2, 3, -1, -4), fc.boolean()), 80)
        .map(([first, last, step, labelled], at) =>
          labelled
            ? [`      do ${100 + at} i = ${first}, max(${last}, -99), ${step}`, `${100 + at}   call see(i)`]
            : [`      do i = ${first}, ${last}, ${step}`, "      call see(i)", "      end do"],
        );
      const see = ["      subroutine see(i)", "      write (*, '(i4)', advance='no') i", "      end"];
      const source = [
        ...loops.flatMap((lines) => [...lines, "      write (*, '(a)') ''"]),
        "      end",
        ...see,
        "",
      ].join("\n");
      printsReversed(name, "gfortran -std=legacy", source, loops.length, formOf(name));
    });
  }

  for (const [source, form] of [
    ["for (i = 0; i < n; i += 2) a[i] = 0;", undefined],
    ["for (i = 0; i < n; i++) { if (a[i]) break; }", undefined],
    ["for (p = list; p; p = p->next) n++;", undefined],
    ["do i = 1, n\nif (a(i) > 0) exit\nend do", FREE],
    ["do while (x > 0)\nx = x - 1\nend do", FREE],
  ] as const) {
    it(`is declined for ${source.replaceAll("\n", "; ")}`, () =>
      expect(loopsOf(source, form)[0].reversed()).to.have.property("refusal"));
  }
});

describe("the shape of source text", () => {
  const noise = fc.constantFrom(
    "x = 1;",
    'f("}");',
    "c = '{';",
    "/* } for (;;) { */",
    "// {",
    "#define OPEN {",
    "if (x) { y(); } else z();",
  );

  it("gives a C function's and its loops' last lines whatever lies between", () =>
    fc.assert(
      fc.property(fc.array(noise), fc.array(noise), (outer, inner) => {
        const lines = [
          "void f(int (*g)(void))",
          "{",
          ...outer,
          "for (i = 0; i < n; i++) {",
          ...inner,
          "}",
          "}",
          "void h(void) {}",
        ];
        const source = lines.join("\n");
        expect(bodyOf(source, 1)).to.deep.equal({ opens: 2, closes: lines.length - 1 });
        expect(loopsOf(source).map(({ line, lastLine }) => [line, lastLine])).to.deep.equal([
          [outer.length + 3, lines.length - 2],
        ]);
      }),
    ));

  it("keeps every offset of any text, and finds loops only within it", () =>
    fc.assert(
      fc.property(
        fc.array(
          fc.constantFrom(
            ..."(){};'\"\\\n#/*",
            "for",
            "do i=1,2\n",
            "end do\n",
            "#pragma omp parallel",
            "!$omp parallel do\n",
          ),
        ),
        (parts) => {
          const text = parts.join("");
          expect(
            codeOnly(text)
              .split("\n")
              .map(({ length }) => length),
          ).to.deep.equal(text.split("\n").map(({ length }) => length));
          for (const form of [undefined, FREE]) {
            for (const { line, lastLine } of [...loopsOf(text, form), ...regionAt(text, 2, false, form).loops])
              expect(lastLine).to.be.within(line, text.split("\n").length);
          }
        },
      ),
    ));

  it("gives the shared loops of a region, and no others", () => {
    const source =
      "!$omp parallel &\n!$omp private(j)\n!$omp do\ndo i = 1, n\ndo j = 1, n\nend do\nend do\n!$omp do\ndo i = 1, n\nend do\n!$omp end parallel\n!$omp parallel do\ndo i = 1, n\nend do\n";
    expect([2, 12].map((line) => regionAt(source, line, false, FREE).loops.map((loop) => loop.line))).to.deep.equal([
      [4, 9],
      [13],
    ]);
  });
});

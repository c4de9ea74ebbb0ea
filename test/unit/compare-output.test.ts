import { expect } from "chai";
import fc from "fast-check";
import { firstDifference } from "../../src/trial/judges/compare-output.js";

const differs = (a: string, b: string, comparison = {}) =>
  firstDifference(Buffer.from(a), Buffer.from(b), { ignore: [], ...comparison });

describe("comparing output", () => {
  it("gives the first line that differs, counted before any is ignored", () => {
    expect(differs("time 1\nx\ny\n", "time 2\nx\nz\n", { ignore: [/^time \d$/] })).to.deep.equal({
      line: 3,
      expected: "y\n",
      actual: "z\n",
    });
    expect(differs("x\n", "x\ny")).to.deep.equal({ line: 2, expected: undefined, actual: "y" });
  });

  it("lets numbers differ within the tolerance and no further", () =>
    fc.assert(
      fc.property(
        fc.double({ min: 1e-30, max: 1e30, noNaN: true }),
        fc.constantFrom("e", "E", "D", "d"),
        fc.constantFrom(1, -1),
        (value, letter, sign) => {
          const line = (factor: number) => `x= ${(sign * value * factor).toExponential(12).replace("e", letter)} m\n`;
          expect(differs(line(1), line(1 + 1e-8), { relative: 1e-6 })).to.equal(undefined);
          expect(differs(line(1), line(1 + 1e-4), { relative: 1e-6 })).to.include({ line: 1 });
        },
      ),
    ));

  it("reads Fortran's columns", () => {
    expect(differs("  0.0000D+00 0.1000-100", " -0.1000D-15 0.1001-100", { absolute: 1e-12 })).to.equal(undefined);
    expect(differs("0.1000-100", "0.1000-101", { relative: 0.1 })).to.include({ line: 1 });
  });

  it("tolerates neither NaN nor another word", () => {
    expect(differs("1.0", "NaN", { relative: 1 })).to.include({ line: 1 });
    expect(differs("cpu100", "cpu101", { relative: 0.5 })).to.include({ line: 1 });
  });
});

import { expect } from "chai";
import { itWith, search } from "../support/command.js";
import { CASES, layOut } from "../support/corpus.js";
import { copyOf } from "../support/project.js";

describe("programs with a known fault", () => {
  for (const spec of CASES.filter(({ failRate = 1 }) => failRate === 1)) {
    itWith([spec.compiler], spec.name, () => {
      const { culprits } = search(["--good", spec.good, "--bad", spec.bad], layOut(spec), { env: spec.env });
      const expected = spec.culprits
        .map((group) =>
          group
            .map(({ file }) => file)
            .sort()
            .join("+"),
        )
        .sort();
      expect(culprits).to.deep.equal(spec.linkOnly ? ["link"] : expected);
    });
  }

  for (const [sample, compiler, file] of [
    ["c-mixer", "gcc", "mix.c"],
    ["fortran-heat", "gfortran", "conduction.f90"],
    ["d-packets", "ldc2", "window.d"],
  ]) {
    itWith([compiler], `sample ${sample}`, () => {
      expect(search(["--good", "-O2", "--bad", "-O3"], copyOf(`samples/${sample}`)).culprits).to.deep.equal([file]);
    });
  }
});

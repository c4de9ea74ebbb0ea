import { expect } from "chai";
import { reportJunit } from "../../src/report/junit.js";
import { reportMarkdown } from "../../src/report/markdown.js";
import { reportPage } from "../../src/report/page/page.js";
import { reportText } from "../../src/report/text.js";

const culprit = {
  id: "9f3c2a71",
  confirmed: true,
  members: [{ kind: "unit", file: "hash.c" }],
  failure: { ending: "exit 1", log: "run.log" },
};
const report = (more = {}) => ({
  version: 1,
  outcome: "found",
  culprits: [culprit],
  restPasses: true,
  sides: { good: "-O2", bad: "-O3" },
  test: "./check",
  notes: [],
  stats: { units: 4, candidates: 3, testRuns: 6, compiles: 8, links: 6, seconds: 1 },
  runs: [],
  ...more,
});
const text = (more) => reportText(report(more), (_, plain) => plain);

describe("the report's text", () => {
  it("gives the culprit, what the runs showed and the way out", () => {
    expect(text().split("\n")).to.deep.equal([
      "Culprit 9f3c2a71: hash.c",
      "  Fails with only this file at -O3 (exit 1). Passes with everything else at -O3.",
      "  Workaround, tested: compile hash.c at -O2",
      "  Log of the failing run: run.log",
      "",
    ]);
  });

  it("claims nothing of a rest that was not seen to pass", () =>
    expect(text({ restPasses: false })).to.not.match(/Passes|Workaround/));

  it("claims nothing of units that were kept good", () => {
    expect(text({ keptGood: 1 }))
      .to.include("every other suspect at -O3; 1 unit was kept at -O2.")
      .and.not.include("Workaround");
    expect(text({ keptGood: 2, culprits: [culprit, culprit] })).to.include(
      "every suspect but these 2 culprits at -O3; 2 units were kept",
    );
  });

  it("gives the reason of an inconclusive search", () => {
    expect(text({ outcome: "inconclusive", culprits: [], reason: "The good build fails." })).to.equal(
      "Inconclusive.\n  The good build fails.\n",
    );
  });
});

describe("the user's text", () => {
  const hostile = report({ culprits: [{ ...culprit, members: [{ kind: "unit", file: "<script>\u001b[2J&.c" }] }] });

  it("stays text in every format", () => {
    for (const written of [reportPage(hostile, new Map()), reportJunit(hostile), reportMarkdown(hostile, new Map())])
      expect(written).to.include("script").and.not.include("<script>").and.not.include("\u001b");
    expect(reportText(hostile, (_, plain) => plain)).to.include("\\x1b[2J");
  });
});

import { expect } from "chai";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { itWith, optbisect, refusal } from "../support/command.js";
import { ROOT, scratch, snapshot, write } from "../support/project.js";

function sweep(args: string[], script: string, command = ["./test.sh", "{}"]) {
  const root = write({ "test.sh": `#!/bin/sh\n${script}\n` });
  const before = snapshot(root);
  const { stdout, stderr, status } = optbisect(["sweep", "--json", ...args, "--", ...command], root);
  expect(snapshot(root)).to.deep.equal(before);
  expect(stdout, stderr).to.not.equal("");
  return { ...JSON.parse(stdout), status };
}

describe("sweep", () => {
  it("tries each value in an empty folder, with a log of its own", () => {
    const script = '[ -z "$(ls)" ] && touch out && echo "saw $N" && case $N in 3 | 17) exit 1 ;; 5) exit 125 ;; esac';
    const { failing, skipped, logs, status } = sweep(["--range", "1..20", "--env", "N"], script, ["./test.sh"]);
    expect([status, failing, skipped]).to.deep.equal([0, [3, 17], [5]]);
    expect(readFileSync(join(logs, "17.log"), "utf8")).to.include("saw 17");
  });

  it("takes a hang as a failure, and exits 1 when nothing fails", () => {
    expect(sweep(["--range", "1..3", "--timeout", "1"], '[ "$1" != 2 ] || sleep 60').failing).to.deep.equal([2]);
    expect(sweep(["--range", "1..3"], "true")).to.include({ status: 1, outcome: "clean" });
  });

  it("bisects a limit and a window", () => {
    const limit = sweep(["--range", "0..100000", "--mode", "limit", "--jobs", "1"], '[ "$1" -lt 31415 ]');
    expect(limit.limit).to.equal(31415);
    expect(limit.stats.testRuns).to.be.at.most(18);
    expect(
      sweep(["--range", "1..900", "--mode", "window"], '[ "$1" -gt 40 ] || [ "$2" -lt 77 ]', [
        "./test.sh",
        "{min}",
        "{max}",
      ]).window,
    ).to.deep.equal([40, 77]);
  });

  itWith(["gcc"], "counts and sweeps GCC's vectorised loops in sample sweep-vectoriser", () => {
    const { range, failing } = sweep(["--count-match", "vect_loop +(\\d+)"], "", [
      join(ROOT, "samples/sweep-vectoriser/test.sh"),
      "{}",
    ]);
    expect([range, failing]).to.deep.equal([[1, 8], [5]]);
  });

  for (const [args, message] of [
    [["--", "true", "{}"], "one of --range and --count-match"],
    [["--range", "9..1", "--", "true", "{}"], "is empty"],
    [["--range", "1..9", "--", "true"], "never gets the value"],
    [["--range", "1..9", "--", "./missing", "{}"], "was not found"],
    [["--range", "1..99999999", "--", "true", "{}"], "more than the limit"],
    [["--count-match", "n=(\\d+)", "--", "true", "{}"], "finds no number"],
  ] as const) {
    it(`refuses with "${message}"`, () => expect(refusal(["sweep", ...args], scratch())).to.include(message));
  }
});

import { expect } from "chai";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { SignoffRecord } from "../../src/model/record.js";
import { cmakeBuild, recorded } from "../support/builds.js";
import { counter, itWith, LEVELS, optbisect, refusal } from "../support/command.js";
import { CASES, layOut } from "../support/corpus.js";
import { abc, copyOf, cProject, scratch, sh, snapshot, telltale, write } from "../support/project.js";

function signoff(args: string[], root: string) {
  const before = snapshot(root);
  const { stdout, stderr, status } = optbisect(["signoff", "--repeat", "2", ...args, "--json"], root);
  expect(snapshot(root), "the user's tree").to.deep.equal(before);
  expect(stdout, stderr).to.not.equal("");
  const record: SignoffRecord = JSON.parse(stdout);
  return { ...record, record, status, pinned: record.pins.map(({ file }) => file ?? "link") };
}

const QUICK = [...LEVELS, "--depth", "file", "--test", "{}"];
const pinsFile = (...files: string[]) =>
  join(
    write({ "pins.json": JSON.stringify({ version: 1, pins: files.map((file) => ({ file, flags: "-O0" })) }) }),
    "pins.json",
  );

describe("signoff", () => {
  itWith(["gcc"], "passes a bad side that is fine, and says what that does not show", () => {
    const root = cProject({ ...abc("return a() + b() > 2;"), "spare.c": telltale("spare") });
    const { status, verdict, pins, builds, notShown, ruledOut } = signoff(QUICK, root);
    expect([status, verdict, pins, builds.bad.runs]).to.deep.equal([0, "safe", [], 2]);
    expect(notShown.untested).to.deep.equal(["c.c", "spare.c"]);
    expect(ruledOut).to.be.closeTo(0.9, 1e-9);
  });

  itWith(["gcc"], "pins the one file that two pairs share, and tests that candidate", () => {
    const { status, verdict, pinned, builds, keptUnits } = signoff(QUICK, cProject(abc("return b() && (a() || c());")));
    expect([status, verdict, pinned, keptUnits]).to.deep.equal([1, "unsafe", ["b.c"], 3]);
    expect([builds.bad.failures, builds.candidate.failures, builds.candidate.runs]).to.deep.equal([2, 0, 2]);
  });

  itWith(["gcc"], "searches again when the candidate fails", () => {
    const { pinned } = signoff([...QUICK, "--first"], cProject(abc("return a() || c();")));
    expect(pinned).to.deep.equal(["a.c", "c.c"]);
  });

  itWith(["gcc"], "is a gate with --pins, and reports those that can go", () => {
    const root = cProject(abc("return b();"));
    const { status, stalePins } = signoff([...QUICK, "--pins", pinsFile("a.c", "b.c", "old.c")], root);
    expect(status).to.equal(0);
    expect(stalePins.map(({ pin, why }) => `${pin.file} ${why}`)).to.have.members([
      "a.c not needed",
      "old.c file is gone",
    ]);
    expect(signoff([...QUICK, "--pins", pinsFile("a.c")], root)).to.deep.include({ status: 1, pinned: ["a.c", "b.c"] });
    expect(
      refusal(["signoff", ...QUICK, "--pins", join(write({ "p.json": '{"version":2,"pins":[]}' }), "p.json")], root),
    ).to.include("newer optbisect");
  });

  itWith(["gcc"], "pins the link line", () => {
    const spec = CASES.find(({ linkOnly }) => linkOnly);
    const { pins, builds } = signoff(["--good", spec.good, "--bad", spec.bad], layOut(spec));
    expect(pins.map(({ kind }) => kind)).to.deep.equal(["link"]);
    expect(builds.candidate.failures).to.equal(0);
  });

  itWith(["gcc"], "builds the candidate with link-time optimisation", () => {
    const root = cProject({
      "main.c": "int known(int);\nint main(void) { return known(3); }\n",
      "known.c": "int known(int x) { return __builtin_constant_p(x); }\n",
    });
    const { verdict, units, builds } = signoff(
      ["--good", "-O0", "--bad", "-O2 -flto", "--test", "{}", "--depth", "file"],
      root,
    );
    expect([verdict, builds.candidate.failures]).to.deep.equal(["unsafe", 0]);
    expect(units.some(({ command }) => command.endsWith("-flto"))).to.equal(true);
  });

  itWith(["gcc", "cmake", "ninja"], "searches for every test that regresses, and lists those that show nothing", () => {
    const flaky = counter();
    const root = cmakeBuild({
      more: `foreach(name own archived)\nadd_test(\${name} app \${name})\nendforeach()\nadd_test(fine other)\nadd_test(broken false)
add_test(unsteady sh -c "${flaky.tick.replace(";", " &&")} test $(wc -c <${flaky.file}) != 2")\n`,
    });
    const { pinned, notShown, suite } = signoff([...LEVELS, "--depth", "file", "build"], root);
    expect(pinned).to.deep.equal(["archived.c", "own.c"]);
    expect(suite.regressing).to.deep.equal(["archived", "own"]);
    expect(notShown).to.deep.include({ failOnBothSides: ["broken"], flaky: ["unsteady"] });
  });

  itWith(["gcc", "git"], "writes the same record each time, which --verify holds against the tree", () => {
    const root = cProject({ ...abc("return b();"), "a.c": `#include "a.h"\n${telltale("a")}`, "a.h": "" });
    sh("git init -q && git add . && git -c user.name=test -c user.email=test@example.org commit -qm start", root);
    const args = [...QUICK, "--pins", pinsFile("b.c"), "--work-dir", scratch()];
    const [first, second] = [1, 2].map(() => {
      const file = join(scratch(), "record.json");
      signoff([...args, "--report", file], root);
      return file;
    });
    const withoutTimes = (file: string) => readFileSync(file, "utf8").replace(/"seconds": [\d.]+/g, "");
    expect(withoutTimes(first)).to.equal(withoutTimes(second));
    expect(JSON.parse(readFileSync(first, "utf8")).commit).to.deep.equal({
      hash: sh("git rev-parse HEAD", root).trim(),
      isClean: true,
    });

    const verify = () => optbisect(["signoff", "--verify", first], root);
    expect(verify().status).to.equal(0);
    write({ "a.h": "int added;\n" }, root);
    sh("sed -i 's/-c c.c/-DNEW -c c.c/' compile_commands.json", root);
    expect(verify())
      .to.include({ status: 1 })
      .and.have.property("stdout")
      .that.matches(/a.h has changed\n.*compile of c.c .* has another command/);
  });
});

describe("the fragment of the pins", () => {
  const FAST = ["--good", "-O2", "--bad", "-O2 -ffast-math"];

  /** Writes the pins into the tree, and sees the release fail without the fragment and pass with it. */
  function applies(root: string, args: string[], release: string, include: () => void) {
    const { status, stderr } = optbisect(["signoff", "--repeat", "1", ...args, "--write-pins", "pins.json"], root);
    expect(status, stderr).to.equal(1);
    expect(() => sh(release, root)).to.throw();
    include();
    sh(release, root);
  }

  itWith(["gcc", "cmake", "ninja"], "works in CMake", () => {
    const root = copyOf("samples/cmake-stats");
    sh("cmake -G Ninja -B build && ninja -C build", root);
    const release = 'cmake -B build -DCMAKE_C_FLAGS="-O2 -ffast-math" && ninja -C build && ctest --test-dir build';
    applies(root, [...FAST, "build"], release, () =>
      appendFileSync(join(root, "CMakeLists.txt"), "include(pins.cmake)\n"),
    );
  });

  itWith(["gcc", "meson", "ninja"], "works in Meson", () => {
    const root = copyOf("samples/cmake-stats");
    const mesonBuild = (pins: string, library: string) => ({
      "meson.build": `project('stats', 'c')\n${pins}
stats = shared_library('stats', 'src/moments.c', 'src/order.c', ${library}, include_directories: 'include')
test('series', executable('series', 'tests/test_series.c', include_directories: 'include', link_with: stats, link_args: '-lm'))\n`,
    });
    write(mesonBuild("", "'src/series.c'"), root);
    sh("rm CMakeLists.txt && meson setup build && ninja -C build", root);
    const release = 'meson configure build -Dc_args="-O2 -ffast-math" && meson test -C build';
    applies(root, [...FAST, "build"], release, () =>
      write(mesonBuild(readFileSync(join(root, "pins.meson"), "utf8"), "link_whole: pinned_src_series_c"), root),
    );
  });

  itWith(["gcc", "make"], "works in Make", () => {
    const root = recorded(copyOf("samples/make-ledger"), "make");
    applies(
      root,
      ["--good", "-O1", "--bad", "-O2", "--test", "make check"],
      "make clean && make check CFLAGS=-O2",
      () => appendFileSync(join(root, "Makefile"), "include pins.mk\n"),
    );
  });
});

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { recorded } from "../support/builds.js";
import { itWith, optbisect } from "../support/command.js";
import { copyOf, scratch, sh, write } from "../support/project.js";
import { includeAsPrinted, signoff } from "../support/signoff.js";

const FAST = ["--good", "-O2", "--bad", "-O2 -ffast-math"];

interface Path {
  root: string;
  args: string[];
  build: () => void;
  /** The project's own way to run its tests. */
  check: string;
  apply?: (report: string, root: string) => void;
  source: string;
}

function walk({ root, args, build, check, apply = includeAsPrinted, source }: Path) {
  const [record, workDir] = [join(scratch(), "record.json"), scratch()];
  const run = (...more: string[]) => signoff([...args, "--work-dir", workDir, ...more], root);
  const gate = () => run("--as-built", "--pins", "pins.json", "--report", record);
  build();
  expect(() => sh(check, root)).to.throw();

  const refused = run("--as-built", "--write-pins", "pins.json");
  expect([refused.status, refused.pinned], refused.text).to.deep.equal([1, [source]]);
  expect(gate()).to.include({ status: 1, firstLine: "Not safe to release as built: the build lacks 1 pin." });

  apply(refused.text, root);
  expect(gate().firstLine).to.include("out of date");
  build();
  sh(check, root);
  expect(gate()).to.include({ status: 0, firstLine: "Safe to release as built, with 1 pin." });

  const pins = readFileSync(join(root, "pins.json"), "utf8");
  expect(run("--write-pins", "pins.json")).to.deep.include({ status: 0, stalePins: [], lackingPins: [] });
  expect(readFileSync(join(root, "pins.json"), "utf8")).to.equal(pins);
  const verify = () => optbisect(["signoff", "--verify", record], root);
  expect(verify().status, verify().stdout).to.equal(0);

  appendFileSync(join(root, source), "\n");
  expect(verify()).to.include({ status: 1 }).and.have.property("stdout").that.includes(`${source} has changed`);
  expect(gate()).to.include({ status: 1, firstLine: "Not safe to release as built: the build is out of date." });
}

/** Does what the report says to a meson.build that has one source a line, and `link_whole: []`. */
function moveAsPrinted(report: string, root: string) {
  const [first, ...rest] = readFileSync(join(root, "meson.build"), "utf8").split("\n");
  const moved = [...report.matchAll(/Take (\S+) out of its target's sources, and add (\w+) to/g)];
  const targets = rest
    .filter((line) => !moved.some(([, file]) => line === `'${file}',`))
    .join("\n")
    .replace("link_whole: []", `link_whole: [${moved.map(([, , library]) => library)}]`);
  write({ "meson.build": `${first}\n${readFileSync(join(root, "pins.meson"), "utf8")}${targets}` }, root);
}

describe("a release is refused, pinned as printed, accepted, verified, and refused after an edit", () => {
  for (const generator of ["Ninja", "Unix Makefiles"])
    itWith(["gcc", "cmake", "ninja", "make"], `with CMake and ${generator}`, () => {
      const root = copyOf("samples/cmake-stats");
      sh(`cmake -G '${generator}' -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=1 -DCMAKE_C_FLAGS='-O2 -ffast-math'`, root);
      const build = () => void sh("cmake --build build", root);
      walk({ root, args: [...FAST, "build"], build, check: "ctest --test-dir build", source: "src/series.c" });
    });

  const meson = (root: string, language: string, source: string) => {
    sh(`meson setup build -D${language}_args='-O2 -ffast-math'`, root);
    const build = () => void sh("ninja -C build", root);
    walk({ root, args: [...FAST, "build"], build, check: "meson test -C build", apply: moveAsPrinted, source });
  };

  itWith(["gcc", "meson", "ninja"], "with Meson", () => {
    const root = copyOf("samples/cmake-stats");
    sh("rm CMakeLists.txt", root);
    const text = `project('stats', 'c')
stats = shared_library('stats', 'src/moments.c', 'src/order.c',
'src/series.c',
link_whole: [], include_directories: 'include')
test('series', executable('series', 'tests/test_series.c', include_directories: 'include', link_with: stats, link_args: '-lm'))
`;
    meson(write({ "meson.build": text }, root), "c", "src/series.c");
  });

  itWith(["gfortran", "meson", "ninja"], "with Meson, where the file uses a Fortran module of its target", () => {
    const root = write({
      "meson.build":
        "project('p', 'fortran')\ntest('nan', executable('app', 'main.f90',\n'kinds.f90',\n'nan.f90',\nlink_whole: []))\n",
      "kinds.f90": "module kinds\ninteger, parameter :: wp = 8\nreal(wp), volatile :: zero = 0\nend module\n",
      "nan.f90":
        "module nan\nuse kinds\ncontains\nlogical function odd(x)\nreal(wp) x\nodd = x /= x\nend function\nend module\n",
      "main.f90": "use kinds\nuse nan\nif (.not. odd(zero / zero)) error stop\nend\n",
    });
    meson(root, "fortran", "nan.f90");
  });

  itWith(["gcc", "make"], "with Make", () => {
    const root = copyOf("samples/make-ledger");
    const build = () => void recorded(root, "make clean && make CFLAGS=-O2");
    const args = ["--good", "-O1", "--test", "make check"];
    const { pinned } = signoff([...args, "--depth", "file"], recorded(root, "make CFLAGS=-O2"));
    walk({ root, args, build, check: "make check", source: pinned[0] });
  });
});

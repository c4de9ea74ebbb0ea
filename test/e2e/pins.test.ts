import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { recorded } from "../support/builds.js";
import { itWith } from "../support/command.js";
import { CASES, layOut } from "../support/corpus.js";
import { abc, project, sh, write } from "../support/project.js";
import { includeAsPrinted, pinsFile, QUICK, signoff } from "../support/signoff.js";

/** b.c is guilty when the macro is defined. */
const guiltyWith = (macro: string) => ({
  ...abc("return b();"),
  "b.c": `int b(void) {\n#ifdef ${macro}\n  return 1;\n#endif\n  return 0;\n}\n`,
});
const makefile = (settings: string, compile = "$(CC) $(CFLAGS) -c $<") =>
  `${settings}\napp: main.o a.o b.o\n\t$(CC) -o $@ $^\n%.o: %.c\n\t${compile}\n`;

describe("a pin that the build applies", () => {
  const withB = (flags: string) =>
    project(abc("return b();"), ["gcc -O2 -c main.c", "gcc -O2 -c a.c", "gcc -O2 -c c.c", `gcc ${flags} -c b.c`]);

  for (const flags of ["-O2 -O0", "-O0", "-O2 -O0 -O0"])
    itWith(["gcc"], `is kept while it is needed (${flags})`, () => {
      const { status, stalePins, lackingPins, builds } = signoff([...QUICK, "--pins", pinsFile("b.c")], withB(flags));
      expect([status, stalePins, lackingPins, builds.bad.failures]).to.deep.equal([0, [], [], 2]);
    });

  itWith(["gcc"], "can go once the build passes without it", () => {
    const root = withB("-O2 -O0");
    write({ "b.c": "int b(void) { return 0; }\n" }, root);
    expect(signoff([...QUICK, "--pins", pinsFile("b.c")], root).text).to.include("The pin on b.c can go");
  });

  itWith(["gcc"], "is lacking if a later flag undoes it", () => {
    const pins = pinsFile("b.c");
    const lacking = (flags: string) => signoff([...QUICK, "--pins", pins], withB(flags)).lackingPins.length;
    expect([lacking("-O0 -O2"), lacking("-O2 -O0 -fPIC")]).to.deep.equal([1, 0]);
  });
});

describe("the fragment for Make", () => {
  /** Sees the release fail, and pass the gate once the pins are applied as printed. */
  function applies(files: Record<string, string>, sides: string[], test = "./app") {
    const root = recorded(write(files), "make");
    const args = [...sides, "--test", test, "--depth", "file"];
    const refused = signoff([...args, "--write-pins", "pins.json"], root);
    expect([refused.status, refused.fragment.byHand], refused.text).to.deep.equal([1, []]);
    includeAsPrinted(refused.text, root);
    recorded(root, "make -B");
    const accepted = signoff([...args, "--as-built", "--pins", "pins.json"], root);
    expect(accepted.status, accepted.text).to.equal(0);
    return accepted;
  }

  for (const compiler of ["gcc", "clang"])
    itWith([compiler, "make"], `leads back from -march with ${compiler}`, () => {
      const files = { ...guiltyWith("__SSE3__"), Makefile: makefile(`CC = ${compiler}\nCFLAGS = -O2 -march=native`) };
      const { pins } = applies(files, ["--good", "-O2", "--bad", "-O2 -march=native"]);
      expect(pins).to.deep.equal([{ file: "b.c", flags: "-O2 -march=x86-64" }]);
    });

  itWith(["gcc", "make"], "uses the variable that the Makefile does, and spares the target's prerequisites", () => {
    const files = { ...abc("return b();"), Makefile: `${makefile("OPT = -O2", "$(CC) $(OPT) -c $<")}b.o: a.o\n` };
    const { units } = applies({ ...files, Makefile: files.Makefile.replace("main.o a.o b.o", "b.o main.o a.o") }, [
      "--good",
      "-O0",
    ]);
    expect(units.filter(({ command }) => command.includes("-O0")).map(({ file }) => file)).to.deep.equal(["b.c"]);
  });

  itWith(["gcc", "make"], "keeps each folder's pins to its own Makefile", () => {
    const part = "CFLAGS = -O2\nall: x.o y.o\n";
    const { "a.c": a, "b.c": b, "c.c": c, "main.c": main } = abc("return a() || b();");
    const { units } = applies(
      {
        ...{ "one/x.c": a, "one/y.c": c, "two/x.c": "", "two/y.c": b, "main.c": main },
        ...{ "one/Makefile": part, "two/Makefile": part },
        Makefile: "app: main.o\n\t$(MAKE) -C one\n\t$(MAKE) -C two\n\t$(CC) -o $@ main.o one/*.o two/*.o\n",
      },
      ["--good", "-O0"],
    );
    const pinned = units.filter(({ command }) => command.includes("-O0"));
    expect(pinned.map(({ file }) => file)).to.deep.equal(["one/x.c", "two/y.c"]);
  });

  itWith(["gcc", "clang", "make"], "gives one file another compiler", () => {
    const { pins } = applies({ ...guiltyWith("__clang__"), Makefile: makefile("CC = clang") }, [
      "--good-compiler",
      "gcc",
    ]);
    expect(pins).to.deep.equal([{ file: "b.c", flags: "gcc", goodSide: true }]);
  });

  itWith(["gcc", "make"], "pins the link", () => {
    const spec = CASES.find(({ linkOnly }) => linkOnly);
    const sources = layOut(spec);
    const names = sh("ls *.[ch]", sources).trim().split("\n");
    const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(sources, name), "utf8")]));
    const Makefile = `CFLAGS = ${spec.bad}\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $(LDFLAGS) $(CFLAGS) -o $@ $^ -lm\n`;
    const sides = ["--good", spec.good, "--bad", spec.bad, "--compare", "output"];
    expect(applies({ ...files, Makefile }, sides).pinned).to.deep.equal(["link"]);
  });

  itWith(["gcc", "make"], "says so where no line can work", () => {
    const root = recorded(
      write({ ...abc("return b();"), Makefile: makefile("", "$(CC) $(CFLAGS) -O2 -c $<") }),
      "make",
    );
    const { text } = signoff(
      ["--good", "-O0", "--test", "./app", "--depth", "file", "--write-pins", "pins.json"],
      root,
    );
    expect(text)
      .to.include("No fragment was seen to work for b.c. By hand, add -O0")
      .and.not.include("include pins.mk");
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { codeFingerprint } from "../../src/elf/code-fingerprint.js";
import { ElfError, ElfFile } from "../../src/elf/file.js";
import { linkageOf } from "../../src/elf/linkage.js";
import { itWith } from "../support/command.js";
import { sh, write } from "../support/project.js";

const SOURCE =
  "extern int used(void); int table[] = {1, 2}; __attribute__((weak)) int soft; int f(void) { return used(); }";

function compiled(flags: string, source = SOURCE, compiler = "gcc") {
  const root = write({ "a.c": source });
  sh(`${compiler} ${flags} -c a.c`, root);
  return readFileSync(join(root, "a.o"));
}

function readAll(bytes: Buffer) {
  const file = new ElfFile(bytes);
  return [
    file.symbols(),
    file.sections.map((section) => [file.relocations(section), file.words(section)]),
    file.dynamicStrings(1),
  ];
}

describe("ELF files", () => {
  for (const target of ["x86_64", "i386", "s390x", "powerpc"]) {
    itWith(["clang"], `gives the linkage of an object for ${target}`, () => {
      const linkage = linkageOf(compiled(`--target=${target}-linux-gnu -fno-pic`, SOURCE, "clang"));
      expect(linkage?.strong).to.have.members(["f", "table"]);
      expect(linkage).to.deep.include({ weak: ["soft"], needs: ["used"] });
    });
  }

  itWith(["gcc"], "refuses a cut-off object in words", () => {
    const bytes = compiled("-O2");
    fc.assert(
      fc.property(
        fc.nat(bytes.length - 1),
        (length) => void expect(() => readAll(bytes.subarray(0, length))).to.throw(ElfError, /cut off|not an ELF/),
      ),
    );
  });

  itWith(["gcc"], "reads or refuses a damaged object, and never breaks", () => {
    const bytes = compiled("-O2");
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { maxLength: 8 }), (changes) => {
        const damaged = Buffer.from(bytes);
        for (const [at, value] of changes) damaged[at] = value;
        try {
          readAll(damaged);
        } catch (error) {
          expect(error).to.be.instanceOf(ElfError);
        }
      }),
      { numRuns: 1000 },
    );
  });

  itWith(["gcc"], "fingerprints code and data, not debug information or recorded flags", () => {
    const plain = codeFingerprint(compiled("-O2"));
    expect(codeFingerprint(compiled("-O3 -g3 -frecord-gcc-switches"))).to.equal(plain);
    for (const other of [
      compiled("-O0"),
      compiled("-O2", SOURCE.replace("1, 2", "1, 3")),
      compiled("-O2", SOURCE.replaceAll("used", "uses")),
    ]) {
      expect(codeFingerprint(other)).to.not.equal(plain);
    }
  });
});

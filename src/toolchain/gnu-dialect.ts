import type { Option } from "../model/unit.js";
import { type Dialect, spelling } from "./dialect.js";

const WITH_VALUE = new Set(
  `-o --output -x -D -U -I -L -l -B -F -J -T -u -z -e -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter
  -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch -ivfsoverlay -iframework --sysroot -target
  -arch --param -specs -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper -Xlinker -Xassembler -Xpreprocessor -Xclang
  -Xflang -Xopenmp-target -Xcompiler -mllvm -mmlir --serialize-diagnostics -resource-dir -gcc-toolchain --config -module
  -module-dir -mdir -fintrinsic-modules-path -rpath -rpath-link -soname -Hd -Hf -Xf -MD-file -fp-model -check -assume
  -align -convert -warn -stand -real-size -integer-size -tp -ccbin -gencode`.split(/\s+/),
);

const DEPENDENCIES = /^(-M([MGP]|M?D|[FTQJ].*)?|-Wp,-M.*|-fdeps-.*|-gen-dep.*|--write-(user-)?dependencies)$/s;
const DUMPS =
  /^(--?save-(temps|stats)|-gsplit-dwarf|-fdump-|-fopt-info|-dump(base|dir)|-aux-info|--serialize-diagnostics|-ftime-trace|-fsave-optimization-record|-foptimization-record-|-fproc-stat-report|-fprofile-note=|-fdiagnostics-(format|add-output|set-output)=|-fcrash-diagnostics|-fmodules-cache-path=|-Wa,-a|-Wa,--MD|-q?opt-report|-H[df] |-Xf |-fdoc|-fsave-mixins=|-[HX]$|-v$)/;
const STRICT = /^(-Werror(=.*)?|-pedantic-errors)$/;
const MESSAGES = /^(-Winvalid-pch|-fdiagnostics-color(=.*)?|-fcolor-diagnostics)$/;
/** flang 19 has no `-Xlinker`, and `-Wl,` cannot pass a comma or an empty word. */
const pastDriver = (word: string): Option => (/,|^$/.test(word) ? ["-Xlinker", word] : [`-Wl,${word}`]);

export const gnuDialect: Dialect = {
  takesValue: (word) => WITH_VALUE.has(word),
  outputOf: (option) => /^(?:-o ?|--output[ =])(.+)$/s.exec(spelling(option))?.[1],
  output: (path) => ["-o", path],
  defaultProgram: () => "a.out",
  isDropped: (option) => [DEPENDENCIES, DUMPS, STRICT, MESSAGES].some((kind) => kind.test(spelling(option))),
  isStrict: (option) => STRICT.test(spelling(option)),
  isForLinker: (option) =>
    /^(-l|-L|-Wl,|-Xlinker |-rdynamic$|-shared$|-static($|-lib|-pie)|-(no-)?pie$|-fuse-ld=)/.test(spelling(option)),
  reachesLink: (option) =>
    /^(-O|-f(?!module|preprocessed|include)|-m(?!odule|dir|llvm|mlir)|-B|-pthread$|-pg$|-stdlib=|-q?openmp|--?target|--sysroot|--?gcc-toolchain|--coverage|--?specs)/.test(
      spelling(option),
    ),
  linkerWords: ([name = "", value = ""]) => {
    if (name.startsWith("-Wl,")) return name.split(",").slice(1);
    if (name === "-Xlinker") return [value];
    if (/^-(soname|rpath)/.test(name)) return [];
    return /^(-[lLB]|[^-])/.test(name) ? [name + value] : [];
  },
  passesOn: ([name = ""]) => name.startsWith("-Wl,") || name === "-Xlinker",
  toLinker: (word) => (/^-[lL]|^[^-]/.test(word) ? [word] : pastDriver(word)),
  pastDriver,
};

export const SECTION_OPTIONS: readonly Option[] = [["-ffunction-sections"], ["-fdata-sections"]];

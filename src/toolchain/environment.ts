import type { Env } from "../model/unit.js";

const READ_BY_COMPILERS =
  /^(C(PLUS_INCLUDE_|_INCLUDE_|OMPILER_)?PATH|OBJC_INCLUDE_PATH|GCC_|GFORTRAN_|CCC_|CLANG_|LLVM_|LDC_|DFLAGS|SOURCE_DATE_EPOCH|SDKROOT|LD_LIBRARY_PATH|LD_PRELOAD|OMPI_|MPICH_|I_MPI_|CRAY|PE_|NIX_|SPACK_|AFL_)/;

/** These differ between two terminals and mean nothing to a compiler. */
const OF_THE_TERMINAL =
  /^(_|(OLD)?PWD|SHLVL|INIT_CWD|(COLOR)?TERM.*|COLUMNS|LINES|(NO|FORCE)_COLOR|DISPLAY|WINDOWID|STY|WINDOW|(SSH|TMUX|XDG|DBUS|GPG|VSCODE|npm).*)$/;

type Variables = [string, string | undefined][];

function variables(own: Env, counts: (name: string) => boolean): Variables {
  const inherited = Object.entries(process.env).filter(([name]) => counts(name));
  return Object.entries({ ...Object.fromEntries(inherited), ...own }).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The variables that can change what GCC or LLVM compiles. */
export const compileEnvironment = (own: Env): Variables => variables(own, (name) => READ_BY_COMPILERS.test(name));

/** Those that any other program may read. */
export const wholeEnvironment = (own: Env): Variables => variables(own, (name) => !OF_THE_TERMINAL.test(name));

/** Whether a recording must keep this variable for a compile or link to be replayed. */
export function affectsBuild(name: string): boolean {
  return name !== "LD_PRELOAD" && (READ_BY_COMPILERS.test(name) || name === "LIBRARY_PATH" || name === "LD_RUN_PATH");
}

// Linked into a mix, to run it in the rounding mode that OPTBISECT_ROUNDING names. It adds a line to the file
// OPTBISECT_ROUNDING_LOG: "set" at the start, and "changed" if the program ends in another mode.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int mode = -1;

static void note(const char *line) {
  const char *path = getenv("OPTBISECT_ROUNDING_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  fputs(line, log);
  fclose(log);
}

// Before the program's own constructors, which may compute too.
__attribute__((constructor(101))) static void start(void) {
  const char *name = getenv("OPTBISECT_ROUNDING");
  if (!name) return;
  mode = !strcmp(name, "up") ? FE_UPWARD : !strcmp(name, "down") ? FE_DOWNWARD : FE_TOWARDZERO;
  if (fesetround(mode) == 0) note("set\n");
}

__attribute__((destructor)) static void end(void) {
  if (mode != -1 && fegetround() != mode) note("changed\n");
}

// Runs a command whose programs have a breakpoint on the first instruction of each function, and lists those that are hit.
//
// usage: coverage TABLE HITS COMMAND...
//
// TABLE has a line for each breakpoint, sorted by offset: "<offset in the file> <the 8 bytes that were there> <file's name>",
// with numbers in hexadecimal. HITS gets the number of each line that is hit, at once, since the command may be stopped.
// A breakpoint is taken out of a process as soon as it is hit. A handler of SIGTRAP in the process itself would not do:
// Fortran's run-time library installs its own, and threads block signals.
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined __x86_64__
#define COUNTER rip
enum { STEP_BACK = 1 };
static const uint64_t TRAP_BITS = 0xff;
#elif defined __aarch64__
#define COUNTER pc
enum { STEP_BACK = 0 };
static const uint64_t TRAP_BITS = 0xffffffff;
#else
#error "this processor's registers are not known"
#endif

static struct breakpoint { uint64_t offset, bytes; char *name; int is_hit; } *table;
static size_t size;
static int hits;

// The one that held the last breakpoint, since reading a process's map is most of the cost.
static struct { pid_t thread; uint64_t start, end, offset; char name[NAME_MAX + 1]; } mapping;

static void fail(const char *what) {
  perror(what);
  exit(125);
}

static void read_table(const char *path) {
  FILE *file = fopen(path, "re");
  struct breakpoint next = {0};
  if (!file) fail(path);
  while (fscanf(file, "%lx %lx %m[^\n]", &next.offset, &next.bytes, &next.name) == 3) {
    if ((size & (size - 1)) == 0) table = realloc(table, (2 * size + 1) * sizeof next);
    table[size++] = next;
  }
  fclose(file);
}

static int find_mapping(pid_t thread, uint64_t address) {
  char line[PATH_MAX + 128];
  sprintf(line, "/proc/%d/maps", thread);
  FILE *maps = fopen(line, "re");
  mapping.thread = 0;
  while (maps && !mapping.thread && fgets(line, sizeof line, maps)) {
    char *name = strrchr(line, '/');
    if (!name || sscanf(line, "%lx-%lx %*s %lx", &mapping.start, &mapping.end, &mapping.offset) != 3 || address < mapping.start || address >= mapping.end) continue;
    sscanf(name + 1, "%255[^\n]", mapping.name);
    mapping.thread = thread;
  }
  if (maps) fclose(maps);
  return mapping.thread != 0;
}

// Two programs may have one name, and a test may run a copy under another. So the bytes after the breakpoint count too.
static struct breakpoint *breakpoint_at(uint64_t address, uint64_t bytes) {
  uint64_t offset = address - mapping.start + mapping.offset;
  struct breakpoint *best = NULL;
  size_t low = 0, high = size;
  while (low < high) {
    if (table[(low + high) / 2].offset < offset) low = (low + high) / 2 + 1;
    else high = (low + high) / 2;
  }
  for (int most = 0; low < size && table[low].offset == offset; low++) {
    int fit = 2 * !strcmp(table[low].name, mapping.name) + !((table[low].bytes ^ bytes) & ~TRAP_BITS);
    if (fit > most) most = fit, best = &table[low];
  }
  return best;
}

// False for a trap that is the program's own.
static int take_out(pid_t thread) {
  struct user_regs_struct registers;
  struct iovec room = {&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &room)) return 0;
  uint64_t address = registers.COUNTER -= STEP_BACK, bytes = ptrace(PTRACE_PEEKTEXT, thread, address, 0);
  struct breakpoint *found = mapping.thread == thread && mapping.start <= address && address < mapping.end ? breakpoint_at(address, bytes) : NULL;
  if (!found && !(find_mapping(thread, address) && (found = breakpoint_at(address, bytes)))) return 0;
  if (!found->is_hit) dprintf(hits, "hit %td\n", found - table);
  found->is_hit = 1;
  ptrace(PTRACE_POKETEXT, thread, address, (bytes & ~TRAP_BITS) | (found->bytes & TRAP_BITS));
  return !ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &room);
}

static pid_t start(char **command) {
  int ready[2];
  char byte;
  if (pipe2(ready, O_CLOEXEC)) fail("pipe");
  pid_t child = fork();
  if (child == 0) {
    close(ready[1]);
    if (read(ready[0], &byte, 1) != 1) _exit(127);
    execvp(*command, command);
    fail(*command);
  }
  long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  if (child < 0 || ptrace(PTRACE_SEIZE, child, 0, options) || write(ready[1], "", 1) != 1) fail("ptrace");
  return child;
}

int main(int count, char **words) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  read_table(words[1]);
  if ((hits = open(words[2], O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0) fail(words[2]);
  pid_t first = start(words + 3), thread;
  int status = 0;
  while ((thread = waitpid(-1, &status, __WALL)) > 0 && (WIFSTOPPED(status) || thread != first)) {
    int event = status >> 16, number = WSTOPSIG(status);
    if (!WIFSTOPPED(status) || event == PTRACE_EVENT_EXEC) mapping.thread = 0;
    if (!WIFSTOPPED(status)) continue;
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP) ptrace(PTRACE_LISTEN, thread, 0, 0);
    else ptrace(PTRACE_CONT, thread, 0, event || (number == SIGTRAP && take_out(thread)) ? 0 : number);
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  prctl(PR_SET_DUMPABLE, 0);
  signal(WTERMSIG(status), SIG_DFL);
  return raise(WTERMSIG(status)), 128 + WTERMSIG(status);
}

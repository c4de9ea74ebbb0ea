// Preloaded into a test's processes, to write down what no exit status tells. Each note is one line:
//
//   crash <pid> <signal> <place>...       a place is <module>+<offset>
//   hang <pid> <place>...                 where it was when told to end, or after OPTBISECT_HANG milliseconds
//   region <place> <line>                 a parallel region has run; the line is 0 unless the runtime knows it
//   start <pid> <program> <folder> <stdin> <count> <argument>... <variable>...
//   exit <pid> <status>
//
// All text is in hexadecimal. OPTBISECT_PROBE names the file, and OPTBISECT_WATCH what to watch.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FRAMES = 48, MOST_REGIONS = 4096, MOST_SHARED = 64 };

static char notes[PATH_MAX], program[PATH_MAX], signal_stack[1 << 17];
static const char *parallel;
static int watches_crashes, watches_regions;
static void *signal_return;

struct line { char *text; size_t size, length; };

static void say(struct line *line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (line->length < line->size) line->length += vsnprintf(line->text + line->length, line->size - line->length, format, arguments);
  va_end(arguments);
}

static void say_text(struct line *line, const char *text) {
  say(line, " ");
  while (*text) say(line, "%02x", (unsigned char)*text++);
}

// By the file's name alone, since its folder changes from run to run.
static void say_place(struct line *line, void *address) {
  Dl_info info;
  struct link_map *map;
  char real[PATH_MAX];
  if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP)) return;
  say_text(line, basename(*map->l_name && realpath(map->l_name, real) ? real : program));
  say(line, "+%lx", (unsigned long)address - (unsigned long)map->l_addr);
}

// One write, so that the lines of several processes do not mix.
static void note(struct line *line) {
  say(line, "\n");
  int file = open(notes, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (line->length < line->size) write(file, line->text, line->length);
  close(file);
}

static int is_crash(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT || number == SIGTRAP;
}

// Leaves out the frames of the signal handler.
static void note_stack(struct line *line) {
  void *frames[MOST_FRAMES];
  int count = backtrace(frames, MOST_FRAMES), first = 0;
  while (first < count && frames[first] != signal_return) first++;
  first = first < count ? first + 1 : 0;
  // A return address lies just past its call.
  for (int at = first; at < count; at++) say_place(line, (char *)frames[at] - (at > first));
  note(line);
}

// Fortran's run-time library has a handler of its own, which ends by raising the signal again.
int raise(int number) {
  static char text[1 << 15];
  static int noted;
  if (watches_crashes && is_crash(number) && !__sync_lock_test_and_set(&noted, 1)) {
    struct line line = {text, sizeof text, 0};
    say(&line, "crash %d %d", getpid(), number);
    note_stack(&line);
  }
  return syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), number);
}

static void on_hang(int number) {
  static char text[1 << 15];
  static int noted;
  struct line line = {text, sizeof text, 0};
  if (!__sync_lock_test_and_set(&noted, 1)) {
    say(&line, "hang %d", getpid());
    note_stack(&line);
  }
  if (number == SIGTERM) raise(number);
}

// CTest ends a test with a signal that no handler sees, so a timer goes off shortly before.
static void watch_hangs(long milliseconds) {
  struct sigaction action = {.sa_handler = on_hang, .sa_flags = SA_RESETHAND | SA_RESTART | SA_ONSTACK}, old;
  if (sigaction(SIGTERM, NULL, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(SIGTERM, &action, NULL);
  sigaction(SIGRTMAX - 1, &action, NULL);
  int timer;
  // Before glibc 2.34 the functions lie in a library that the program may lack.
  if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX - 1}, &timer)) return;
  syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000000}}, NULL);
}

static void on_crash(int number) { raise(number); }

static void watch_crashes(void) {
  void *frame;
  // The first call loads a library, which a signal handler must not.
  backtrace(&frame, 1);
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_ONSTACK}, old;
  for (int number = 1; number < 32; number++) {
    if (is_crash(number) && sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(number, &action, NULL);
  }
  sigaction(SIGSEGV, NULL, &old);
  signal_return = (void *)old.sa_restorer;
  watches_crashes = 1;
}

static void on_exiting(int status, void *unused) {
  char text[64];
  struct line line = {text, sizeof text, 0};
  say(&line, "exit %d %d", getpid(), status & 255);
  note(&line);
}

static void note_start(int count, char **arguments) {
  char folder[PATH_MAX] = "", input[PATH_MAX] = "";
  struct line line = {malloc(1 << 22), 1 << 22, 0};
  getcwd(folder, sizeof folder);
  readlink("/proc/self/fd/0", input, sizeof input - 1);
  say(&line, "start %d", getpid());
  say_text(&line, program);
  say_text(&line, folder);
  say_text(&line, input);
  say(&line, " %d", count);
  for (int at = 0; at < count; at++) say_text(&line, arguments[at]);
  for (char **variable = environ; *variable; variable++) say_text(&line, *variable);
  note(&line);
  free(line.text);
  on_exit(on_exiting, NULL);
}

__attribute__((constructor)) static void start(int count, char **arguments) {
  const char *path = getenv("OPTBISECT_PROBE"), *watch = getenv("OPTBISECT_WATCH");
  if (!path || !watch) return;
  snprintf(notes, sizeof notes, "%s", path);
  readlink("/proc/self/exe", program, sizeof program - 1);
  parallel = getenv("OPTBISECT_PARALLEL");
  watches_regions = !strcmp(watch, "regions");
  if (!watches_regions) watch_crashes();
  if (getenv("OPTBISECT_HANG")) watch_hangs(atol(getenv("OPTBISECT_HANG")));
  if (!strcmp(watch, "starts")) note_start(count, arguments);
}

// Whether the region with this body must run on one thread. The answer is kept, since a region may start very often.
static int is_serial(void *body, int source_line) {
  static struct { void *body; volatile int state; } known[MOST_REGIONS];
  if (!watches_regions) return 0;
  size_t at = (size_t)body / 16 % MOST_REGIONS;
  for (int tries = 0; tries < MOST_REGIONS && known[at].body != body && !__sync_bool_compare_and_swap(&known[at].body, NULL, body); tries++) {
    at = (at + 1) % MOST_REGIONS;
  }
  if (known[at].body == body && known[at].state) return known[at].state < 0;
  char place[1024], text[1100];
  struct line key = {place, sizeof place, 0}, line = {text, sizeof text, 0};
  say_place(&key, body);
  say(&key, " ");
  say(&line, "region%s%d", place, source_line);
  note(&line);
  int serial = parallel && !strstr(parallel, place);
  if (known[at].body == body) known[at].state = serial ? -1 : 1;
  return serial;
}

// A runtime that came with a plugin is not in the global scope.
static void *real(const char *name, void *body) {
  Dl_info info;
  void *found = dlsym(RTLD_NEXT, name);
  return found || !dladdr(body, &info) ? found : dlsym(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

// No entry point of libgomp has more than five arguments after these three, and each fits a long.
#define GOMP(name)                                                                                        \
  unsigned name(void *body, void *data, unsigned threads, long a, long b, long c, long d, long e) {       \
    static unsigned (*next)(void *, void *, unsigned, long, long, long, long, long);                      \
    if (!next) next = real(#name, body);                                                                  \
    return next(body, data, is_serial(body, 0) ? 1 : threads, a, b, c, d, e);                             \
  }
GOMP(GOMP_parallel)
GOMP(GOMP_parallel_reductions)
GOMP(GOMP_parallel_sections)
GOMP(GOMP_parallel_loop_static)
GOMP(GOMP_parallel_loop_dynamic)
GOMP(GOMP_parallel_loop_guided)
GOMP(GOMP_parallel_loop_runtime)
GOMP(GOMP_parallel_loop_nonmonotonic_dynamic)
GOMP(GOMP_parallel_loop_nonmonotonic_guided)
GOMP(GOMP_parallel_loop_nonmonotonic_runtime)
GOMP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

// libomp's description of a region holds ";file;function;line;column;;".
static int line_of(char **location) {
  int line = 0;
  if (location && location[2]) sscanf(location[2], ";%*[^;];%*[^;];%d", &line);
  return line;
}

#define EIGHT(at) shared[at], shared[at + 1], shared[at + 2], shared[at + 3], shared[at + 4], shared[at + 5], shared[at + 6], shared[at + 7]

void __kmpc_fork_call(char **location, int count, void *body, ...) {
  static void (*next)(char **, int, void *, ...), (*set_threads)(char **, int, int);
  static int (*thread_number)(char **);
  void *shared[MOST_SHARED] = {0};
  va_list arguments;
  if (!next) {
    set_threads = real("__kmpc_push_num_threads", body);
    thread_number = real("__kmpc_global_thread_num", body);
    next = real("__kmpc_fork_call", body);
  }
  if (count > MOST_SHARED) {
    fprintf(stderr, "optbisect: a parallel region shares more than %d variables, and cannot be watched\n", MOST_SHARED);
    _exit(125);
  }
  va_start(arguments, body);
  for (int at = 0; at < count; at++) shared[at] = va_arg(arguments, void *);
  va_end(arguments);
  if (is_serial(body, line_of(location))) set_threads(location, thread_number(location), 1);
  next(location, count, body, EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56));
}

void __kmpc_fork_call_if(char **location, int count, void *body, int condition, void *shared) {
  static void (*next)(char **, int, void *, int, void *);
  if (!next) next = real("__kmpc_fork_call_if", body);
  next(location, count, body, condition && !is_serial(body, line_of(location)), shared);
}

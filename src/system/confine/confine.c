// Runs a compiler or linker, throws away what it writes into protected folders, and lists every path that it uses.
//
// usage: confine LIST SHADOW [+PROTECTED | -FREE | =REPLACED]... -- COMMAND...
//
// A seccomp filter stops each process at the system calls that take a path, so the program's language and options do
// not matter. A call that would change a protected path gets the same path under SHADOW, and so does a later call that
// reads it. A REPLACED file lies there from the start. All processes die with this one, and this one with its parent.
//
// LIST gets a record for each path: "<letter><stamp> <path>\0". The letters are those of `enum use`. The stamp is "-"
// for a missing file, "d" for a folder, and otherwise inode:size:ctime.
#define _GNU_SOURCE
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <search.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct user_regs_struct registers;
#if defined __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#define STACK(r) (r)->rsp
#define RESULT(r) (r)->rax
static unsigned long long *argument(registers *r, int at) {
  return (unsigned long long *[]){&r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9}[at];
}
#elif defined __aarch64__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#define STACK(r) (r)->sp
#define RESULT(r) (r)->regs[0]
static unsigned long long *argument(registers *r, int at) { return &r->regs[at]; }
#else
#error "this processor's registers are not known"
#endif

enum use { READ = 'r', LOOK = 'l', RUN = 'x', MAP = 'm', LIST = 'd', CHANGE = 'w', UNSEEN = '?', OPEN = 'o', CREATE = 'c' };
// The places of a path and of its folder's descriptor among the arguments. The flags of OPEN follow the path.
struct operand { enum use use; int path, folder; };
#define PLAIN(use, at) {use, at, -1}
#define AT(use, at) {use, at + 1, at}
// Old headers lack these.
enum { OPENAT2 = 437, FACCESSAT2 = 439, FCHMODAT2 = 452, IO_URING_SETUP = 425 };

static const struct call { int number; struct operand operands[2]; } CALLS[] = {
  {SYS_openat, {AT(OPEN, 0)}},          {SYS_newfstatat, {AT(LOOK, 0)}},
  {SYS_statx, {AT(LOOK, 0)}},           {SYS_faccessat, {AT(LOOK, 0)}},
  {FACCESSAT2, {AT(LOOK, 0)}},          {SYS_chdir, {PLAIN(LOOK, 0)}},
  {SYS_execve, {PLAIN(RUN, 0)}},        {SYS_execveat, {AT(RUN, 0)}},
  {SYS_getdents64, {{LIST, -1, 0}}},    {SYS_truncate, {PLAIN(CHANGE, 0)}},
  {SYS_unlinkat, {AT(CHANGE, 0)}},      {SYS_mkdirat, {AT(CREATE, 0)}},
  {SYS_mknodat, {AT(CREATE, 0)}},       {SYS_symlinkat, {AT(CREATE, 1)}},
  {SYS_fchmodat, {AT(CHANGE, 0)}},      {FCHMODAT2, {AT(CHANGE, 0)}},
  {SYS_fchownat, {AT(CHANGE, 0)}},      {SYS_utimensat, {AT(CHANGE, 0)}},
  {SYS_setxattr, {PLAIN(CHANGE, 0)}},   {SYS_removexattr, {PLAIN(CHANGE, 0)}},
  {SYS_mmap, {{MAP, -1, 4}}},
  {SYS_linkat, {AT(CHANGE, 0), AT(CREATE, 2)}},
  {SYS_renameat, {AT(CHANGE, 0), AT(CHANGE, 2)}},
  {SYS_renameat2, {AT(CHANGE, 0), AT(CHANGE, 2)}},
#ifdef SYS_open
  {SYS_open, {PLAIN(OPEN, 0)}},         {SYS_creat, {PLAIN(CHANGE, 0)}},
  {SYS_stat, {PLAIN(LOOK, 0)}},         {SYS_lstat, {PLAIN(LOOK, 0)}},
  {SYS_access, {PLAIN(LOOK, 0)}},       {SYS_getdents, {{LIST, -1, 0}}},
  {SYS_unlink, {PLAIN(CHANGE, 0)}},     {SYS_rmdir, {PLAIN(CHANGE, 0)}},
  {SYS_mkdir, {PLAIN(CREATE, 0)}},      {SYS_mknod, {PLAIN(CREATE, 0)}},
  {SYS_symlink, {PLAIN(CREATE, 1)}},    {SYS_chmod, {PLAIN(CHANGE, 0)}},
  {SYS_chown, {PLAIN(CHANGE, 0)}},      {SYS_lchown, {PLAIN(CHANGE, 0)}},
  {SYS_utime, {PLAIN(CHANGE, 0)}},      {SYS_utimes, {PLAIN(CHANGE, 0)}},
  {SYS_futimesat, {AT(CHANGE, 0)}},     {SYS_link, {PLAIN(CHANGE, 0), PLAIN(CREATE, 1)}},
  {SYS_rename, {PLAIN(CHANGE, 0), PLAIN(CHANGE, 1)}},
#endif
};
enum { CALL_COUNT = sizeof CALLS / sizeof *CALLS, LONGEST = 3 * PATH_MAX, MOST_WAITING = 256, MOST_LINKS = 40 };

static FILE *list;
static char *shadow, **folders;
static void *listed, *shadowed;
// Calls whose arguments were changed. A program expects its registers back as they were.
static struct { pid_t thread; registers before; } waiting[MOST_WAITING];

static int compare(const void *a, const void *b) { return strcmp(a, b); }

static int is_new(void **set, const char *key) {
  return !tfind(key, set, compare) && tsearch(strdup(key), set, compare);
}

static void note(enum use use, const char *path) {
  char key[LONGEST];
  struct stat status;
  snprintf(key, sizeof key, "%c%s", use, path);
  if (!is_new(&listed, key)) return;
  if (stat(path, &status)) fprintf(list, "%c-", use);
  else if (S_ISDIR(status.st_mode)) fprintf(list, "%cd", use);
  else fprintf(list, "%c%lu:%ld:%lld", use, status.st_ino, status.st_size, status.st_ctim.tv_sec * 1000000000LL + status.st_ctim.tv_nsec);
  fprintf(list, " %s%c", path, 0);
}

static int is_inside(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return length == 1 || (!strncmp(path, folder, length) && (path[length] == '/' || !path[length]));
}

// The last folder that holds the path decides.
static int is_protected(const char *path) {
  int answer = 0;
  for (char **folder = folders; strcmp(*folder, "--"); folder++) if (**folder != '=' && is_inside(path, *folder + 1)) answer = **folder == '+';
  return answer;
}

// Like realpath, for a path whose end need not exist.
static void resolve(const char *path, char *real, int links) {
  char parent[LONGEST], target[PATH_MAX] = "";
  if (realpath(path, real)) return;
  snprintf(parent, sizeof parent, "%s", path);
  char *slash = strrchr(parent, '/');
  *slash = 0;
  if (links < MOST_LINKS && readlink(path, target, sizeof target - 1) > 0) {
    snprintf(*target == '/' ? parent : slash, PATH_MAX, *target == '/' ? "%s" : "/%s", target);
    return resolve(parent, real, links + 1);
  }
  if (*parent) resolve(parent, real, links);
  else *real = 0;
  if (slash[1] && strlen(real) < PATH_MAX) snprintf(real + strlen(real), PATH_MAX, "/%s", slash + 1);
}

static int is_shadowed(char *real) {
  if (tfind(real, &shadowed, compare)) return 1;
  char *slash = strrchr(real, '/');
  if (!slash) return 0;
  *slash = 0;
  int answer = is_shadowed(real);
  *slash = '/';
  return answer;
}

static void make_parents(char *path) {
  for (char *slash = path + strlen(shadow); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
}

static void copy(const char *from, const char *to, struct stat *status) {
  int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_EXCL, status->st_mode);
  while (sendfile(out, in, NULL, status->st_size) > 0) continue;
  close(in);
  close(out);
}

// Whether the call must use `other` in place of `path`. `flags` are those of an open, or -1.
static int redirect(const char *path, enum use use, int flags, char *other) {
  char real[LONGEST];
  struct stat status;
  int changes = use == CHANGE || use == CREATE;
  // A replaced program may look for files beside itself, as with $ORIGIN.
  if (is_inside(path, shadow) && lstat(path, &status)) {
    if (!redirect(path += strlen(shadow), use, flags, other)) snprintf(other, LONGEST, "%s", path);
    return 1;
  }
  if ((!changes && !shadowed) || is_inside(path, "/proc") || (is_inside(path, "/dev") && !is_inside(path, "/dev/shm"))) return 0;
  resolve(path, real, 0);
  snprintf(other, LONGEST, "%s%s", shadow, real);
  if (!changes) return is_shadowed(real) && !lstat(other, &status);
  // Unlinking a link changes the link's own folder, wherever it leads.
  int is_link = flags < 0 && !lstat(path, &status) && S_ISLNK(status.st_mode);
  if (!is_protected(real) && !(is_link && is_protected(path))) return 0;
  int exists = !stat(real, &status);
  // These calls fail by themselves, or write to a pipe or device.
  if (exists && (use == CREATE || flags >= 0) && !S_ISREG(status.st_mode)) return 0;
  make_parents(other);
  if (exists && S_ISDIR(status.st_mode)) return 1;
  if (is_new(&shadowed, real) && exists) {
    if (flags >= 0 && flags & O_TRUNC) status.st_size = 0;
    copy(real, other, &status);
  }
  return 1;
}

static void path_of(pid_t thread, registers *r, struct operand operand, char *path) {
  char given[PATH_MAX + sizeof(long)] = "", link[64];
  for (size_t at = 0; operand.path >= 0 && at < PATH_MAX; at += sizeof(long)) {
    errno = 0;
    long word = ptrace(PTRACE_PEEKDATA, thread, *argument(r, operand.path) + at, 0);
    if (errno) {
      // The path ends in the last bytes of its page.
      size_t skew = (*argument(r, operand.path) + at) % sizeof(long);
      word = skew ? (unsigned long)ptrace(PTRACE_PEEKDATA, thread, *argument(r, operand.path) + at - skew, 0) >> 8 * skew : 0;
    }
    memcpy(given + at, &word, sizeof word);
    if (memchr(&word, 0, sizeof word)) break;
  }
  ssize_t length = 0;
  if (*given != '/' && (*given || operand.path < 0)) {
    int folder = operand.folder < 0 ? AT_FDCWD : (int)*argument(r, operand.folder);
    snprintf(link, sizeof link, folder == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", thread, folder);
    if ((length = readlink(link, path, PATH_MAX)) < 0) length = 0;
  }
  snprintf(path + length, PATH_MAX + 1, length > 1 && *given ? "/%s" : "%s", given);
}

static void transfer(int request, pid_t thread, registers *r) {
  ptrace(request, thread, NT_PRSTATUS, &(struct iovec){r, sizeof *r});
}

// Returns whether the call's end must be seen too.
static int on_call(pid_t thread) {
  unsigned long which = CALL_COUNT;
  registers before, r;
  ptrace(PTRACE_GETEVENTMSG, thread, 0, &which);
  if (which >= CALL_COUNT) return note(UNSEEN, "/"), 0;
  transfer(PTRACE_GETREGSET, thread, &before);
  r = before;
  // Below the red zone.
  unsigned long long free_stack = STACK(&r) - 256;
  for (int at = 0; at < 2 && CALLS[which].operands[at].use; at++) {
    struct operand operand = CALLS[which].operands[at];
    char path[LONGEST], other[LONGEST + sizeof(long)];
    int flags = operand.use == OPEN ? *argument(&r, operand.path + 1) : -1;
    if (operand.use == OPEN) operand.use = flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? CHANGE : READ;
    path_of(thread, &r, operand, path);
    if (*path != '/') continue;
    // Fortran opens its input for writing too.
    if (flags >= 0 && (flags & (O_ACCMODE | O_TRUNC)) == O_RDWR) note(READ, path);
    note(operand.use == CREATE ? CHANGE : operand.use, path);
    if (operand.path < 0 || !redirect(path, operand.use, flags, other)) continue;
    size_t length = strlen(other) + 1;
    free_stack = (free_stack - length - sizeof(long)) & ~15ULL;
    *argument(&r, operand.path) = free_stack;
    for (size_t done = 0; done < length; done += sizeof(long)) {
      long word;
      memcpy(&word, other + done, sizeof word);
      if (ptrace(PTRACE_POKEDATA, thread, free_stack + done, word)) *argument(&r, operand.path) = 1;
    }
  }
  if (!memcmp(&r, &before, sizeof r)) return 0;
  transfer(PTRACE_SETREGSET, thread, &r);
  for (int at = 0; at < MOST_WAITING && CALLS[which].operands[0].use != RUN; at++) {
    if (waiting[at].thread) continue;
    waiting[at].thread = thread;
    waiting[at].before = before;
    return 1;
  }
  return 0;
}

static void on_return(pid_t thread) {
  registers r;
  transfer(PTRACE_GETREGSET, thread, &r);
  unsigned long long result = RESULT(&r);
  for (int at = 0; at < MOST_WAITING; at++) {
    if (waiting[at].thread != thread) continue;
    for (int place = 0; place < 6; place++) *argument(&r, place) = *argument(&waiting[at].before, place);
    waiting[at].thread = 0;
  }
  RESULT(&r) = result;
  transfer(PTRACE_SETREGSET, thread, &r);
}

// The kernel opens a script's interpreter by itself.
static void on_exec(pid_t thread) {
  char link[64], program[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/%d/exe", thread);
  if (readlink(link, program, sizeof program - 1) > 0) note(READ, program);
}

static int install_filter(void) {
#define STATEMENT(...) *end++ = (struct sock_filter)BPF_STMT(__VA_ARGS__)
#define LOAD(field) STATEMENT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define JUMP(test, value, yes, no) *end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, yes, no)
#define RETURN(action) STATEMENT(BPF_RET | BPF_K, action)
  struct sock_filter filter[2 * CALL_COUNT + 32], *end = filter;
  LOAD(arch);
  JUMP(BPF_JEQ, ARCHITECTURE, 1, 0);
  RETURN(SECCOMP_RET_TRACE | CALL_COUNT);
  // The C library's fstat comes this way, and has no path.
  LOAD(nr);
  JUMP(BPF_JEQ, SYS_newfstatat, 0, 3);
  LOAD(args[3]);
  JUMP(BPF_JEQ, AT_EMPTY_PATH, 0, 1);
  RETURN(SECCOMP_RET_ALLOW);
  // Only a command that is just watched has the files listed that it maps as code.
  LOAD(nr);
  JUMP(BPF_JEQ, SYS_mmap, 0, 3);
  LOAD(args[2]);
  JUMP(BPF_JSET, strcmp(*folders, "--") ? 0 : PROT_EXEC, 1, 0);
  RETURN(SECCOMP_RET_ALLOW);
  LOAD(nr);
  for (int at = 0; at < CALL_COUNT; at++) {
    JUMP(BPF_JEQ, CALLS[at].number, 0, 1);
    RETURN(SECCOMP_RET_TRACE | at);
  }
  // Programs do without these two, as they must on older kernels.
  JUMP(BPF_JEQ, OPENAT2, 1, 0);
  JUMP(BPF_JEQ, IO_URING_SETUP, 0, 1);
  RETURN(SECCOMP_RET_ERRNO | ENOSYS);
  RETURN(SECCOMP_RET_ALLOW);
  struct sock_fprog program = {end - filter, filter};
  // Without the flag, some kernels slow a filtered process down to guard it against speculation.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 4, &program) && syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}

static int fail(const char *what) {
  perror(what);
  _exit(127);
}

static pid_t start(char **command) {
  int ready[2];
  char byte;
  if (pipe2(ready, O_CLOEXEC)) fail("pipe");
  pid_t child = fork();
  if (child == 0) {
    close(ready[1]);
    if (read(ready[0], &byte, 1) != 1) _exit(127);
    if (install_filter()) fail("seccomp");
    execvp(*command, command);
    fail(*command);
  }
  long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                 PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  if (child < 0 || ptrace(PTRACE_SEIZE, child, 0, options) || write(ready[1], "", 1) != 1) fail("ptrace");
  return child;
}

int main(int count, char **words) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!(list = fopen(words[1], "we"))) fail(words[1]);
  shadow = words[2];
  char **command = folders = words + 3;
  for (; strcmp(*command, "--"); command++) if (**command == '=') is_new(&shadowed, *command + 1);
  command++;

  pid_t first = start(command), thread;
  int status = 0;
  while ((thread = waitpid(-1, &status, __WALL)) > 0 && (WIFSTOPPED(status) || thread != first)) {
    if (!WIFSTOPPED(status)) continue;
    int event = status >> 16, number = WSTOPSIG(status), request = PTRACE_CONT;
    if (event == PTRACE_EVENT_SECCOMP && on_call(thread)) request = PTRACE_SYSCALL;
    else if (event == PTRACE_EVENT_EXEC) on_exec(thread);
    else if (event == PTRACE_EVENT_STOP && number != SIGTRAP) request = PTRACE_LISTEN;
    else if (number == (SIGTRAP | 0x80)) on_return(thread);
    ptrace(request, thread, 0, event || number & 0x80 ? 0 : number);
  }
  if (fclose(list)) fail(words[1]);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  prctl(PR_SET_DUMPABLE, 0);
  signal(WTERMSIG(status), SIG_DFL);
  return raise(WTERMSIG(status)), 128 + WTERMSIG(status);
}

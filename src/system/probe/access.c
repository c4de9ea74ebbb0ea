// Stands in for ThreadSanitizer's library, whose hooks a compiler puts before every access to memory. It remembers each
// byte's last read and write, and notes what no sanitizer reports. Each note is one line, and is written once:
//
//   access <kind> <relation> <place> <place> <caller>
//
//   flow, clash      a byte is written at the first place and read at the second; or they meet otherwise, and one writes
//   effect           the place writes outside its own frame
//   differs          the place reads another value than in an earlier call
//   changes          or than earlier under the same outermost call, although its thread was not seen to write
//   moves            the call has gone on in another thread
//   ran, gave-up     something was watched; too much happened to watch it all
//
// The relation says where the first access was made, as seen from the second: in the same call, an inner one, an outer
// one, or an earlier one under the same outermost call. A call is known by its frame pointer. Every table forgets on a
// collision, and never invents. One copy is linked into each program and library.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

typedef uintptr_t Address;
enum { CELLS = 1048573, CALLS = 16381, VALUES = 65521, NOTES = 1 << 17, NOBODY = CALLS, MOST_PARENTS = 64, MOST_TRIES = 100000, POLLING = 1000, MOST_POLLED = 4, MOST_ACCESSES = 300000000 };
enum Kind { FLOW, CLASH, EFFECT, DIFFERS, CHANGES, MOVES, RAN, GAVE_UP };
enum Relation { NONE, SAME, INNER, OUTER, EARLIER };
static const char *const KINDS[] = {"flow", "clash", "effect", "differs", "changes", "moves", "ran", "gave-up"};
static const char *const RELATIONS[] = {"none", "same", "inner", "outer", "earlier"};

// A call is given by its place in the table. The owner is the one in whose frame the memory lies.
struct access { Address place; uint32_t time; uint16_t call, owner, thread, callback; };
struct call { Address frame, caller; uint32_t start, outermost_start; uint16_t parent, thread, callback, polls, polled[MOST_POLLED]; };

static struct { Address at; struct access write, read; } cells[CELLS];
static struct call calls[CALLS + 1];
static struct { Address place, at; uint64_t value; uint32_t time, size, repeats; } values[VALUES];
static uint64_t noted[NOTES];
static uint32_t now, notes;
static uint16_t holder;

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static uint16_t this_thread(void) { return (uint64_t)pthread_self() * 0x9e3779b97f4a7c15u >> 48 | 1; }
static void give(void) { __atomic_store_n(&holder, 0, __ATOMIC_RELEASE); }

// A signal handler must not wait for its own thread.
static int take(void) {
  for (int tries = 0; now < MOST_ACCESSES && tries < MOST_TRIES; tries++) {
    uint16_t other = 0;
    if (__atomic_compare_exchange_n(&holder, &other, this_thread(), 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) return 1;
    if (other == this_thread()) return 0;
    sched_yield();
  }
  return 0;
}

__attribute__((constructor)) static void start(void) { pthread_atfork(NULL, NULL, give); }

struct naming { Address address; char *end; };

static int name_place(struct dl_phdr_info *module, size_t size, void *data) {
  struct naming *naming = data;
  char real[PATH_MAX];
  for (int at = 0; at < module->dlpi_phnum; at++) {
    if (module->dlpi_phdr[at].p_type != PT_LOAD || naming->address - module->dlpi_addr - module->dlpi_phdr[at].p_vaddr >= module->dlpi_phdr[at].p_memsz) continue;
    if (!realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", real)) return 1;
    for (const char *name = basename(real); *name; name++) naming->end += sprintf(naming->end, "%02x", (unsigned char)*name);
    naming->address -= module->dlpi_addr;
    return 1;
  }
  return 0;
}

static void write_note(enum Kind kind, enum Relation relation, Address first, Address second, Address caller) {
  char line[2048];
  int old_errno = errno;
  struct naming naming = {0, line + sprintf(line, "access %s %s", KINDS[kind], RELATIONS[relation])};
  const Address places[] = {first, second, caller};
  for (int at = 0; at < 3; at++) {
    *naming.end++ = ' ';
    // A return address lies just past its call.
    naming.address = places[at] - 1;
    dl_iterate_phdr(name_place, &naming);
    naming.end += sprintf(naming.end, "+%lx", (unsigned long)naming.address);
  }
  *naming.end++ = '\n';
  const char *path = getenv("OPTBISECT_ACCESSES");
  int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
  if (file >= 0) write(file, line, naming.end - line), close(file);
  errno = old_errno;
}

static inline void note(enum Kind kind, enum Relation relation, Address first, Address second, Address caller) {
  uint64_t key = (((uint64_t)first * 0x9e3779b97f4a7c15u + second) * 0x9e3779b97f4a7c15u + kind * 8 + relation + 1) * 0x9e3779b97f4a7c15u;
  size_t at = key >> 47;
  while (noted[at] && noted[at] != key) at = (at + 1) % NOTES;
  if (noted[at] || notes > NOTES / 2) return;
  noted[at] = key;
  write_note(notes++ == NOTES / 2 ? GAVE_UP : kind, relation, first, second, caller);
}

static inline int still_runs(uint16_t call, uint32_t since, Address frame) { return calls[call].frame >= frame && calls[call].start < since; }

static inline void meet(enum Kind kind, const struct access *old, const struct access *new) {
  const struct call *call = &calls[new->call];
  if (old->thread != new->thread || old->place == new->place) return;
  // The stack is used again and again, and not every write to it is seen.
  if (old->owner != new->owner || (old->owner != NOBODY && !still_runs(old->owner, old->time, call->frame))) return;
  if (old->time > call->start) note(kind, old->call == new->call ? SAME : INNER, old->place, new->place, call->caller);
  else if (still_runs(old->call, old->time, call->frame)) note(kind, OUTER, old->place, new->place, calls[old->call].caller);
  else if (kind == FLOW && old->time > call->outermost_start) note(kind, EARLIER, old->place, new->place, 0);
}

static inline uint16_t owner_of(Address at, uint16_t call, Address stack) {
  for (int depth = 0; at >= stack && call != NOBODY && depth < MOST_PARENTS; depth++, call = calls[call].parent) {
    if (at < calls[call].frame) return call;
  }
  return NOBODY;
}

static int is_own_write(Address at, uint32_t since, const struct call *reader) {
  const struct access *write = &cells[at % CELLS].write;
  return cells[at % CELLS].at == at && write->time > since && write->thread == reader->thread && write->callback == reader->callback;
}

static inline void compare_value(Address at, size_t size, const struct access *read) {
  uint64_t value = size == 8 ? *(uint64_t *)at : size == 4 ? *(uint32_t *)at : size == 2 ? *(uint16_t *)at : *(uint8_t *)at;
  struct call *call = &calls[read->call];
  __typeof__(values[0]) *last = &values[(at * 31 + read->place) % VALUES];
  int is_again = last->place == read->place && last->at == at;
  if (is_again && last->value != value) {
    if (last->time < call->start) note(DIFFERS, NONE, read->place, 0, 0);
    if (last->time > call->outermost_start && !is_own_write(at, last->time, call)) note(CHANGES, NONE, read->place, 0, 0);
  }
  uint32_t repeats = is_again && last->value == value ? last->repeats + 1 : 0;
  // The loop is in the caller if each read has a call of its own.
  struct call *looping = last->time < call->start ? &calls[call->parent] : call;
  if (repeats == POLLING) looping->polled[looping->polls++ % MOST_POLLED] = last - values;
  *last = (__typeof__(*last)){read->place, at, value, read->time, size, repeats};
}

// A flag may be set between a hook and its read, and the loop then ends unseen. The memory may be gone by now.
static void compare_polled(const struct call *call) {
  int old_errno = errno;
  for (int at = 0; at < call->polls && at < MOST_POLLED; at++) {
    __typeof__(values[0]) *last = &values[call->polled[at]];
    uint64_t value = 0;
    struct iovec to = {&value, last->size}, from = {(void *)last->at, last->size};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0 && value != last->value && !is_own_write(last->at, last->time, call)) note(CHANGES, NONE, last->place, 0, 0);
  }
  errno = old_errno;
}

static void touch(Address at, size_t size, int writes, int is_scalar, Address place, Address frame, Address stack) {
  if (!take()) return;
  struct call *call = &calls[frame / 16 % CALLS];
  struct access access = {place, ++now, call - calls, owner_of(at, call - calls, stack), this_thread(), call->callback};
  int is_known = call->frame == frame;
  if (now == MOST_ACCESSES) write_note(GAVE_UP, NONE, place, 0, 0);
  if (is_known && call->thread != access.thread) note(MOVES, NONE, place, 0, 0);
  if (is_known && access.owner != access.call) {
    if (writes) note(EFFECT, NONE, place, 0, 0);
    else if (is_scalar && size <= 8) compare_value(at, size, &access);
  }
  // Two accesses that overlap share an even address, unless one is of a single byte.
  for (Address byte = size == 1 ? at : at + at % 2; byte < at + size; byte += 2) {
    __typeof__(cells[0]) *cell = &cells[byte % CELLS];
    if (cell->at != byte) cell->at = byte, cell->write.place = cell->read.place = 0;
    if (is_known && cell->write.place) meet(writes ? CLASH : FLOW, &cell->write, &access);
    if (is_known && writes && cell->read.place) meet(CLASH, &cell->read, &access);
    if (is_known) *(writes ? &cell->write : &cell->read) = access;
    else cell->at = 0;
  }
  give();
}

#define PLACE (Address)__builtin_return_address(0)
#define STACK (Address)__builtin_frame_address(0)
#define FRAME *(Address *)STACK

static int is_in_this_module(Address place) {
  const ElfW(Phdr) *segments = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
  Address low = -1, high = 0;
  for (int at = 0; at < __ehdr_start.e_phnum; at++) {
    if (segments[at].p_type != PT_LOAD) continue;
    if (segments[at].p_vaddr < low) low = segments[at].p_vaddr;
    high = segments[at].p_vaddr + segments[at].p_memsz;
  }
  return place - (Address)&__ehdr_start < high - low;
}

void __tsan_func_entry(Address caller) {
  Address frame = FRAME, above = *(Address *)frame;
  if (!take()) return;
  const struct call *parent = &calls[above / 16 % CALLS];
  // Each call from outside gets a number of its own, since the C library calls both main and a signal handler.
  int callback = is_in_this_module(caller) ? 0 : now % UINT16_MAX + 1, has_parent = !callback && above && parent->frame == above;
  if (++now == MOST_ACCESSES) write_note(GAVE_UP, NONE, PLACE, 0, 0);
  note(RAN, NONE, 0, 0, 0);
  calls[frame / 16 % CALLS] = has_parent ? (struct call){frame, caller, now, parent->outermost_start, parent - calls, this_thread(), parent->callback}
                                         : (struct call){frame, caller, now, now, NOBODY, this_thread(), callback};
  give();
}

void __tsan_func_exit(void) {
  Address frame = FRAME;
  struct call *call = &calls[frame / 16 % CALLS];
  if (call->frame != frame) return;
  if (call->polls && take()) compare_polled(call), give();
  call->frame = 0;
}

#define SCALAR(size)                                                                        \
  void __tsan_read##size(Address at) { touch(at, size, 0, 1, PLACE, FRAME, STACK); }        \
  void __tsan_write##size(Address at) { touch(at, size, 1, 1, PLACE, FRAME, STACK); }
SCALAR(1) SCALAR(2) SCALAR(4) SCALAR(8) SCALAR(16)
void __tsan_read_range(Address at, size_t size) { touch(at, size, 0, 0, PLACE, FRAME, STACK); }
void __tsan_write_range(Address at, size_t size) { touch(at, size, 1, 0, PLACE, FRAME, STACK); }
void __tsan_vptr_update(Address at, Address table) { touch(at, sizeof table, 1, 0, PLACE, FRAME, STACK); }
void __tsan_init(void) {}

// These give memory a new type, so what was written there before no longer counts. The link sends them here.
static void *forget(void *start, size_t size) {
  if (!start || !now || !take()) return start;
  for (Address byte = (Address)start; byte < (Address)start + size && byte < (Address)start + CELLS; byte++) {
    if (cells[byte % CELLS].at - (Address)start < size) cells[byte % CELLS].at = 0;
  }
  give();
  return start;
}
#define WRAP(name, size, parameters, arguments)                                    \
  __attribute__((weak, visibility("default"))) void *__real_##name parameters; \
  __attribute__((weak)) void *__wrap_##name parameters { return forget(__real_##name arguments, size); }
WRAP(memcpy, size, (void *to, const void *from, size_t size), (to, from, size))
WRAP(memmove, size, (void *to, const void *from, size_t size), (to, from, size))
WRAP(memset, size, (void *to, int byte, size_t size), (to, byte, size))
WRAP(malloc, size, (size_t size), (size))
WRAP(calloc, count * size, (size_t count, size_t size), (count, size))
WRAP(realloc, size, (void *old, size_t size), (old, size))
// C++'s new and new[].
WRAP(_Znwm, size, (size_t size), (size))
WRAP(_Znam, size, (size_t size), (size))

// The compiler turns every atomic operation into a call too.
#define ORDER __ATOMIC_SEQ_CST
#define UPDATE(bits, name, builtin) \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *at, uint##bits##_t value) { return __atomic_##builtin(at, value, ORDER); }
#define EXCHANGE(bits, strength)                                                                                             \
  int __tsan_atomic##bits##_compare_exchange_##strength(uint##bits##_t *at, uint##bits##_t *expected, uint##bits##_t value) { \
    return __atomic_compare_exchange_n(at, expected, value, 0, ORDER, ORDER);                                                \
  }
#define ATOMIC(bits)                                                                                                 \
  uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t *at) { return __atomic_load_n(at, ORDER); }               \
  void __tsan_atomic##bits##_store(uint##bits##_t *at, uint##bits##_t value) { __atomic_store_n(at, value, ORDER); } \
  UPDATE(bits, exchange, exchange_n) UPDATE(bits, fetch_add, fetch_add) UPDATE(bits, fetch_sub, fetch_sub)           \
  UPDATE(bits, fetch_and, fetch_and) UPDATE(bits, fetch_or, fetch_or) UPDATE(bits, fetch_xor, fetch_xor)             \
  UPDATE(bits, fetch_nand, fetch_nand) EXCHANGE(bits, strong) EXCHANGE(bits, weak)
ATOMIC(8) ATOMIC(16) ATOMIC(32) ATOMIC(64)
void __tsan_atomic_thread_fence(void) { __atomic_thread_fence(ORDER); }
void __tsan_atomic_signal_fence(void) {}

#include <setjmp.h>
#include <stdio.h>
#ifdef BAD
#define HERE printf("@%s bad\n", __func__)
#else
#define HERE printf("@%s good\n", __func__)
#endif

static int calls;
static __thread int per_thread = 7;
static char mode;
static const double ratio = 0.375;
static float samples[64];
int exported = 3;
static jmp_buf escape;
static const int registered __attribute__((section("entries"), used)) = 11;
extern const int __start_entries[], __stop_entries[];

static int next_ticket(void) { static int n = 100; HERE; return n++; }
static int next_seat(void) { static int n = 500; HERE; return n += 2; }
static void count(void) { HERE; calls++; per_thread *= 2; exported += calls; }
static void set_mode(int on) { HERE; mode = on ? 5 : 0; }
static int get_mode(void) { HERE; return mode; }
static const double *ratio_address(void) { HERE; return &ratio; }
static int is_ratio(const double *p) { HERE; return p == &ratio; }
static void fill(void) { HERE; for (int i = 0; i < 64; i++) samples[i] += i; }
static int by_pointer(int x) { HERE; return x * 3; }
static int (*volatile pointer)(int) = by_pointer;
static int is_ours(int (*f)(int)) { HERE; return f == by_pointer; }
int ignores(int *unused, int x) { HERE; int copy = *unused; (void)copy; return x + 1; }
int other_name(int *, int) __attribute__((alias("ignores")));
static void leave(void) { HERE; longjmp(escape, 4); }
__attribute__((constructor)) static void start(void) { HERE; calls += 1000; }

int interpret(const char *code) {
  static void *table[] = {&&add, &&twice, &&stop};
  int value = 0;
  HERE;
  goto *table[(int)*code++];
add: value += 5; goto *table[(int)*code++];
twice: value *= 2; goto *table[(int)*code++];
stop: return value;
}

int choose(int x) {
  HERE;
  switch (x) {
    case 0: return next_ticket();
    case 1: return next_seat();
    case 2: count(); return calls;
    case 3: return get_mode();
    case 4: return other_name(&x, x);
    case 5: return pointer(x);
    default: return ignores(&x, x);
  }
}

int main(void) {
  HERE;
  set_mode(1);
  fill();
  for (int i = 0; i < 21; i++) printf("%d\n", choose(i % 7));
  printf("%d\n", next_ticket());
  printf("%d\n", is_ratio(ratio_address()));
  printf("%d\n", is_ours(pointer));
  printf("%d\n", interpret("\0\1\0\2"));
  if (!setjmp(escape)) leave();
  printf("%d %d %d %g %d\n", calls, per_thread, exported, samples[63], (int)(__stop_entries - __start_entries));
}

#include "features.hpp"

namespace {
struct Trouble { int code; };
struct Guard { int id; ~Guard() { std::printf("unwound %d\n", id); } };
struct Loud { explicit Loud(int n) { std::printf("made %d\n", n); } } first(1), second(2);
thread_local int depth = std::printf("a thread\n");
void raise_it(int code) { HERE; Guard guard{code}; throw Trouble{code}; }
}

struct Shape { virtual ~Shape() {} virtual int sides() const = 0; };
struct Square : Shape { int sides() const override { HERE; return 4; } };
Shape *volatile shape = new Square;

template <class T> T doubled(T x) { HERE; static T last; last += x; return last + x; }
static int pass_on(int code) { HERE; Guard guard{code + 1}; raise_it(code); return 0; }
int catch_it(int code) {
  HERE;
  try { return pass_on(code); } catch (const Trouble &trouble) { return trouble.code + ++depth; }
}
static int once() { HERE; static Loud loud(3); return ++tally(); }

int main() {
  HERE;
  for (int i = 0; i < 3; i++) {
    std::printf("%d\n", catch_it(i));
    std::printf("%d\n", doubled(i));
    std::printf("%d\n", once());
    std::printf("%d\n", elsewhere() + Box<int>::made + depth);
    std::printf("%d\n", shape->sides());
  }
}

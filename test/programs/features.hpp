#include <cstdio>
#ifdef BAD
#define HERE std::printf("@%s bad\n", __func__)
#else
#define HERE std::printf("@%s good\n", __func__)
#endif

inline int &tally() { static int n = 40; return n; }
template <class T> struct Box { static int made; };
template <class T> int Box<T>::made = std::printf("a box\n");
int elsewhere();

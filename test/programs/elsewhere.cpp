#include "features.hpp"
int elsewhere() { return ++tally() + Box<int>::made; }

#include "slots.h"

namespace {
int lowestSet(std::uint32_t word)
{
    return __builtin_ctz(word);
}
}

int Slots::acquire()
{
    int slot = lowestSet(free_);
    if (slot >= 32)
        return -1;
    free_ &= ~(1u << slot);
    return slot;
}

void Slots::release(int slot)
{
    free_ |= 1u << slot;
}

int Slots::inUse() const
{
    return 32 - __builtin_popcount(free_);
}

#include "clock.h"

static inline uint64_t mul_low(uint64_t a, uint64_t b)
{
    __asm__("mulq %1" : "+a"(a) : "rm"(b) : "cc");
    return a;
}

static uint64_t elapsed(const struct clock_source *c, uint64_t ticks)
{
    return ticks > c->origin ? ticks - c->origin : 0;
}

uint64_t clock_nanos(const struct clock_source *c, uint64_t ticks, uint64_t base)
{
    if (c->mult == 0)
        return base;
    return base + (mul_low(elapsed(c, ticks), c->mult) >> c->shift);
}

#include <stdint.h>

struct clock_source {
    uint64_t origin, mult;
    unsigned shift;
};

uint64_t clock_nanos(const struct clock_source *c, uint64_t ticks, uint64_t base);

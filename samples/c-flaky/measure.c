#include "radio.h"

int32_t burst_peak(const struct burst *burst)
{
    const volatile int32_t *samples = burst->samples;
    int32_t peak = 0;
    for (size_t i = 0; i < burst->count; i++)
        peak = samples[i] > peak ? samples[i] : peak;
    return peak;
}

/* The bug: the type promises 16-byte alignment, and -O3 relies on it. */
int32_t burst_total(const struct burst *burst)
{
    int32_t total = 0;
    for (size_t i = 0; i < burst->count; i++)
        total += burst->samples[i];
    return total;
}

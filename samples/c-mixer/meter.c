#include <stdlib.h>

#include "mixer.h"

int32_t meter_peak(const int32_t *bus, size_t frames)
{
    int32_t peak = 0;
    for (size_t i = 0; i < frames; i++)
        if (abs(bus[i]) > peak)
            peak = abs(bus[i]);
    return peak;
}

int32_t meter_average(const int32_t *bus, size_t frames)
{
    int64_t total = 0;
    for (size_t i = 0; i < frames; i++)
        total += abs(bus[i]);
    return frames ? (int32_t)(total / (int64_t)frames) : 0;
}

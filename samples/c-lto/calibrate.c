#include "sensor.h"

uint64_t calibrate(uint64_t raw)
{
    return raw * 1021 / 1000 + 3;
}

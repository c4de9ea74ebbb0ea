#include "sensor.h"

uint32_t frame_seal(uint64_t time, uint64_t value)
{
    struct reading reading;
    reading.time = time;
    reading.value = value;
    return crc_words(&reading, sizeof reading);
}

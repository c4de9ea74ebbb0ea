#include "sensor.h"

uint32_t crc_text(const char *text)
{
    uint32_t sum = 0;
    while (*text)
        sum = sum * 31 + (unsigned char)*text++;
    return sum;
}

uint32_t crc_words(const void *data, size_t bytes)
{
    /* The bug: the caller's data is not made of uint32_t. While it lies in another file, no compiler can tell. */
    const uint32_t *words = data;
    uint32_t sum = 0;
    for (size_t i = 0; i < bytes / 4; i++)
        sum = sum * 31 + words[i];
    return sum;
}

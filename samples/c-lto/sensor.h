#include <stddef.h>
#include <stdint.h>

struct reading {
    uint64_t time;
    uint64_t value;
};

uint32_t crc_words(const void *data, size_t bytes);
uint32_t crc_text(const char *text);
uint32_t frame_seal(uint64_t time, uint64_t value);
uint64_t calibrate(uint64_t raw);

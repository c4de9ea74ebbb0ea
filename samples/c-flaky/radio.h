#include <stddef.h>
#include <stdint.h>

enum { SAMPLES = 256 };

struct burst {
    _Alignas(16) int32_t samples[SAMPLES];
    size_t count;
};

const struct burst *receive(void);
int32_t burst_peak(const struct burst *burst);
int32_t burst_total(const struct burst *burst);
void print_level(const char *name, int32_t level);

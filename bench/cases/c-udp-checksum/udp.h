#include <stdint.h>

struct route {
    uint32_t source, destination;
};

uint16_t udp_seed(const struct route *route, uint32_t length);

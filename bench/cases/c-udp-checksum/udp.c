#include "udp.h"

struct pseudo_header {
    uint32_t source, destination, protocol, length;
};

static uint32_t add_words(const void *data, int count)
{
    const uint16_t *word = data;
    uint32_t sum = 0;

    while (count--)
        sum += *word++;
    return sum;
}

static uint16_t fold(uint32_t sum)
{
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)sum;
}

uint16_t udp_seed(const struct route *route, uint32_t length)
{
    struct pseudo_header header;

    header.source = route->source;
    header.destination = route->destination;
    header.protocol = 17;
    header.length = length;
    return fold(add_words(&header, sizeof header / 2));
}

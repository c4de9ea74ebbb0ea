#include <string.h>
#include <sys/random.h>
#include "radio.h"

static _Alignas(16) unsigned char frame[64 + sizeof(struct burst)];

/* Senders pad their header as they like. One in three leaves the burst on an odd multiple of 8. */
static size_t header_size(void)
{
    unsigned sender = 0;
    getrandom(&sender, sizeof sender, 0);
    return (size_t[]){16, 32, 24}[sender % 3];
}

const struct burst *receive(void)
{
    struct burst burst = {.count = SAMPLES};
    unsigned char *payload = frame + header_size();
    for (int i = 0; i < SAMPLES; i++)
        burst.samples[i] = i * 37 % 101;
    memcpy(payload, &burst, sizeof burst);
    return (const struct burst *)payload;
}

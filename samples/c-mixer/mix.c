#include "mixer.h"

void mix_add(int32_t *bus, const void *stored, int attenuation)
{
    /* Bug: a stored clip starts wherever its name ends, but struct clip promises
       16-byte alignment, so the vectorised loop uses an aligned load and faults. */
    const struct clip *clip = stored;
    size_t frames = clip->frames;
    for (size_t i = 0; i < frames; i++)
        bus[i] += clip->samples[i] >> attenuation;
}

void mix_limit(int32_t *bus, size_t frames, int32_t ceiling)
{
    for (size_t i = 0; i < frames; i++) {
        int32_t sample = bus[i] > ceiling ? ceiling : bus[i];
        bus[i] = sample < -ceiling ? -ceiling : sample;
    }
}

#ifndef MIXER_H
#define MIXER_H

#include <stddef.h>
#include <stdint.h>

#define CLIP_FRAMES 256

struct clip {
    uint32_t frames;
    _Alignas(16) int32_t samples[CLIP_FRAMES];
};

void synth_saw(struct clip *clip, int period, int32_t level);
void synth_square(struct clip *clip, int period, int32_t level);

int bank_store(const char *name, const struct clip *clip);
const void *bank_find(const char *name);

void mix_add(int32_t *bus, const void *stored, int attenuation);
void mix_limit(int32_t *bus, size_t frames, int32_t ceiling);

int32_t meter_peak(const int32_t *bus, size_t frames);
int32_t meter_average(const int32_t *bus, size_t frames);

#endif

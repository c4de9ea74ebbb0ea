#include "mixer.h"

void synth_saw(struct clip *clip, int period, int32_t level)
{
    clip->frames = CLIP_FRAMES;
    for (int i = 0; i < CLIP_FRAMES; i++)
        clip->samples[i] = 2 * level * (i % period) / period - level;
}

void synth_square(struct clip *clip, int period, int32_t level)
{
    clip->frames = CLIP_FRAMES;
    for (int start = 0; start < CLIP_FRAMES; start += period / 2) {
        for (int i = start; i < start + period / 2 && i < CLIP_FRAMES; i++)
            clip->samples[i] = level;
        level = -level;
    }
}

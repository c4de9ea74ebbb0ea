#include <stdio.h>

#include "mixer.h"

static int load_instruments(void)
{
    struct clip clip = {0};
    synth_saw(&clip, 64, 24000);
    if (bank_store("strings", &clip) != 0)
        return -1;
    synth_square(&clip, 100, 30000);
    return bank_store("bassoon", &clip);
}

int main(void)
{
    static int32_t bus[CLIP_FRAMES];

    if (load_instruments() != 0) {
        fputs("the sound bank is full\n", stderr);
        return 1;
    }
    mix_add(bus, bank_find("strings"), 0);
    mix_add(bus, bank_find("bassoon"), 1);
    mix_limit(bus, CLIP_FRAMES, INT16_MAX);
    printf("peak %d, average %d\n", meter_peak(bus, CLIP_FRAMES), meter_average(bus, CLIP_FRAMES));
    return 0;
}

#include <stdio.h>
#include "sensor.h"

int main(void)
{
    printf("station %08x\n", crc_text("north"));
    for (uint64_t time = 1; time <= 20; time++)
        printf("frame %2d %08x\n", (int)time, frame_seal(time, calibrate(700 + 13 * time)));
    return 0;
}

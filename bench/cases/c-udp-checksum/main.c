#include <stdio.h>
#include "udp.h"

int main(void)
{
    struct route route = { 0xc0000201, 0xc0000207 };
    unsigned seed = udp_seed(&route, 28);

    printf("seed %04x\n", seed);
    return seed == 0x8436 ? 0 : 1;
}

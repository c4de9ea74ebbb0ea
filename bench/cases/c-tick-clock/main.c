#include <stdio.h>
#include "clock.h"

int main(void)
{
    struct clock_source timer = { 1000, 40 << 10, 10 };
    uint64_t now = clock_nanos(&timer, 26000, 5000000);

    printf("%llu ns\n", (unsigned long long)now);
    return now == 6000000 ? 0 : 1;
}

#include <cstdio>
#include "slots.h"

int main()
{
    Slots slots;
    int refused = 0;
    for (int client = 0; client < 36; ++client) {
        if (slots.acquire() < 0)
            ++refused;
        if (client == 10)
            slots.release(3);
    }
    std::printf("%d in use, %d refused\n", slots.inUse(), refused);
    return refused == 3 ? 0 : 1;
}

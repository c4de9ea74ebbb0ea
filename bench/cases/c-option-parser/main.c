#include <stdio.h>
#include "size.h"

int main(void)
{
    static const char *const given[] = { "512", "64k", "12x", "5000M", "8M" };
    int accepted = 0;

    for (int i = 0; i < 5; i++) {
        int bytes;
        if (parse_size(given[i], &bytes) == 0) {
            printf("%s = %d\n", given[i], bytes);
            accepted++;
        }
    }
    return accepted == 3 ? 0 : 1;
}

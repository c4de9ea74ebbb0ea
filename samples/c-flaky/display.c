#include <stdio.h>
#include "radio.h"

void print_level(const char *name, int32_t level)
{
    char bar[41] = "";
    for (int i = 0; i < level / 400 && i < 40; i++)
        bar[i] = i % 5 == 4 ? '|' : '#';
    printf("%-6s %6d %s\n", name, level, bar);
}

#include <stdio.h>

#include "stats.h"

int main(void)
{
    double values[8];
    size_t parsed = series_parse("12.5 nan 13.0 14.5 nan 12.0", values, 8);
    size_t kept = series_drop_missing(values, parsed);
    printf("kept %zu of %zu readings\n", kept, parsed);
    return parsed == 6 && kept == 4 ? 0 : 1;
}

#include <math.h>
#include <stdio.h>

#include "stats.h"

int main(void)
{
    double values[] = {8, 1, 6, 3, 11, 4};
    double median = stats_median(values, 6), range = stats_range(values, 6);
    printf("median %.3f, range %.3f\n", median, range);
    return fabs(median - 5) < 1e-9 && fabs(range - 10) < 1e-9 ? 0 : 1;
}

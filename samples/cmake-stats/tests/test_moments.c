#include <math.h>
#include <stdio.h>

#include "stats.h"

int main(void)
{
    const double values[] = {2, 4, 4, 6, 9};
    double mean = stats_mean(values, 5), variance = stats_variance(values, 5);
    printf("mean %.3f, variance %.3f\n", mean, variance);
    return fabs(mean - 5) < 1e-9 && fabs(variance - 7) < 1e-9 ? 0 : 1;
}

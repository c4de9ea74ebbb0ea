#include "stats.h"

double stats_mean(const double *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total / count;
}

double stats_variance(const double *values, size_t count)
{
    double mean = stats_mean(values, count), total = 0;
    for (size_t i = 0; i < count; i++)
        total += (values[i] - mean) * (values[i] - mean) / (count - 1);
    return total;
}

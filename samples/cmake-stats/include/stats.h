#ifndef STATS_H
#define STATS_H

#include <stddef.h>

/* Reads numbers separated by spaces; "nan" marks a missing reading. */
size_t series_parse(const char *text, double *values, size_t capacity);
/* Removes the missing readings and returns how many values are left. */
size_t series_drop_missing(double *values, size_t count);

/* The functions below need at least two values, none of them missing. */
double stats_mean(const double *values, size_t count);
double stats_variance(const double *values, size_t count);
void stats_sort(double *values, size_t count);
double stats_median(double *values, size_t count);
double stats_range(const double *values, size_t count);

#endif

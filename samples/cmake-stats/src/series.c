#include <math.h>
#include <stdlib.h>

#include "stats.h"

size_t series_parse(const char *text, double *values, size_t capacity)
{
    size_t count = 0;
    while (count < capacity) {
        char *end;
        double value = strtod(text, &end);
        if (end == text)
            break;
        values[count++] = value;
        text = end;
    }
    return count;
}

size_t series_drop_missing(double *values, size_t count)
{
    size_t kept = 0;
    /* Bug: -ffast-math promises that there are no NaNs, so isnan folds to false. */
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[kept++] = values[i];
    return kept;
}

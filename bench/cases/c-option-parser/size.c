#include <ctype.h>
#include <stdlib.h>
#include "size.h"

static int unit_of(char suffix)
{
    switch (tolower((unsigned char)suffix)) {
    case '\0': return 1;
    case 'k': return 1024;
    case 'm': return 1024 * 1024;
    default: return 0;
    }
}

int parse_size(const char *text, int *bytes)
{
    char *end;
    long number = strtol(text, &end, 10);
    int unit = unit_of(*end);

    if (end == text || unit == 0 || number < 0 || number > 999999)
        return -1;
    int count = (int)number;
    int total = count * unit;
    if (total / unit != count)
        return -1;
    *bytes = total;
    return 0;
}

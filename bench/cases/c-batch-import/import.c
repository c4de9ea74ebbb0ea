#include <stdio.h>
#include "import.h"

int import_rows(const char *const *rows, int count, long *values)
{
    int stored = 0;

    if (setjmp(on_error)) {
        fputs("import stopped at a malformed row\n", stderr);
        return stored;
    }
    for (int i = 0; i < count; i++) {
        if (rows[i][0] == '#')
            continue;
        long value = field_value(rows[i]);
        values[stored++] = value;
    }
    return stored;
}

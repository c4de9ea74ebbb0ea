#include <stdio.h>
#include "import.h"

int main(void)
{
    const char *rows[] = { "# stock", "12", "40", "7", "n/a", "3" };
    long values[6], total = 0;
    int stored = import_rows(rows, 6, values);

    for (int i = 0; i < stored; i++)
        total += values[i];
    printf("%d rows, total %ld\n", stored, total);
    return total == 59 ? 0 : 1;
}

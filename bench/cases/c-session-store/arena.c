#include <stdlib.h>
#include "store.h"

enum { CAPACITY = 4096 };
static char *block;
static size_t used;

void *arena_alloc(size_t size)
{
    if (!block)
        block = malloc(CAPACITY);
    size = (size + 7) & ~(size_t)7;
    if (!block || size > CAPACITY - used)
        abort();
    void *result = block + used;
    used += size;
    return result;
}

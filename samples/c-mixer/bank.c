#include <string.h>

#include "mixer.h"

/* Records lie end to end: a name, its terminator, then the bytes of a clip. */
static _Alignas(16) char bank[8192];
static size_t used;

int bank_store(const char *name, const struct clip *clip)
{
    size_t name_size = strlen(name) + 1;
    if (name_size + sizeof *clip > sizeof bank - used)
        return -1;
    memcpy(bank + used, name, name_size);
    memcpy(bank + used + name_size, clip, sizeof *clip);
    used += name_size + sizeof *clip;
    return 0;
}

const void *bank_find(const char *name)
{
    for (size_t at = 0; at < used; at += sizeof(struct clip)) {
        const char *label = bank + at;
        at += strlen(label) + 1;
        if (strcmp(label, name) == 0)
            return bank + at;
    }
    return NULL;
}

#include <string.h>
#include "store.h"

struct session *session_open(const char *peer)
{
    char *name = strcpy(arena_alloc(strlen(peer) + 1), peer);
    struct session *s = arena_alloc(sizeof *s);

    s->peer = name;
    s->sent = 0;
    s->received = 0;
    for (int i = 0; i < 16; i++)
        s->key[i] = 0x36;
    return s;
}

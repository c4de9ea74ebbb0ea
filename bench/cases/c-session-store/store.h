#include <stddef.h>

struct session {
    _Alignas(16) unsigned char key[16];
    unsigned long sent, received;
    const char *peer;
};

void *arena_alloc(size_t size);
struct session *session_open(const char *peer);

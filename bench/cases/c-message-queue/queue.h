#include <stddef.h>

struct message {
    int topic;
    size_t size;
    char body[48];
};
struct queue {
    struct message slot[8];
    int used, payloads, signals;
};

int queue_post(struct queue *q, int topic, const void *body, size_t size);

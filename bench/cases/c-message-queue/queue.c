#include <string.h>
#include "queue.h"

static void fill(struct message *m, int topic, const void *body, size_t size)
{
    m->topic = topic;
    m->size = size;
    memcpy(m->body, body, size);
}

int queue_post(struct queue *q, int topic, const void *body, size_t size)
{
    if (q->used == 8 || size > sizeof q->slot[0].body)
        return -1;
    fill(&q->slot[q->used++], topic, body, size);
    if (body)
        q->payloads++;
    else
        q->signals++;
    return 0;
}

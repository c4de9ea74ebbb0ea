#include <stdio.h>
#include "queue.h"

static struct queue outbox;

int main(void)
{
    queue_post(&outbox, 1, "hello", 5);
    queue_post(&outbox, 2, NULL, 0);
    queue_post(&outbox, 1, "", 0);
    printf("%d payloads, %d signals\n", outbox.payloads, outbox.signals);
    return outbox.payloads == 2 && outbox.signals == 1 ? 0 : 1;
}

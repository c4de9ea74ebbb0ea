#include <stdio.h>
#include "store.h"

int main(void)
{
    struct session *first = session_open("warehouse-12");
    struct session *second = session_open("till-3");

    printf("%s, %s\n", first->peer, second->peer);
    return first->key[3] == second->key[15] && second->sent == 0 ? 0 : 1;
}

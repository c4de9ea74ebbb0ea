#include <stdio.h>
#include "layout.h"

int main(void)
{
    struct page a4 = { 210, 297 };
    struct margins narrow = { 5, 5, 5, 5 };
    int tight = pages_needed(&a4, &narrow, 4000000);
    int usual = pages_needed(&a4, NULL, 4000000);

    printf("%d and %d pages\n", tight, usual);
    return tight == 70 && usual == 99 ? 0 : 1;
}

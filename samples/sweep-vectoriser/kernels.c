#include <stdio.h>
#include <string.h>

struct row {
    _Alignas(16) int cells[64];
    int count;
};

#define KERNEL(name, step)                                  \
    __attribute__((noipa)) int name(const struct row *row)  \
    {                                                       \
        int result = 0;                                     \
        for (int i = 0; i < row->count; i++)                \
            result step row->cells[i];                      \
        return result;                                      \
    }

KERNEL(sum, +=)
KERNEL(debt, -=)
KERNEL(bits, |=)
KERNEL(parity, ^=)
KERNEL(packed_sum, +=)
KERNEL(doubled, += 2 *)
KERNEL(flipped, += ~)
KERNEL(halved, ^= 1 +)

static struct row row = {{3, 1, 4, 1, 5, 9, 2, 6}, 64};
static _Alignas(16) char packet[4 + sizeof row];

int main(void)
{
    printf("%d %d %d %d\n", sum(&row), debt(&row), bits(&row), parity(&row));
    printf("%d %d %d\n", doubled(&row), flipped(&row), halved(&row));
    /* The bug: this row is not aligned as its type promises, which only its vectorised loop minds. */
    memcpy(packet + 4, &row, sizeof row);
    printf("%d\n", packed_sum((const struct row *)(packet + 4)));
    return 0;
}

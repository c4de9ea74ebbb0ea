#include <cstdlib>
#include <utility>
#include "node.h"

static void *spare;

void *pool_take(std::size_t size)
{
    return spare ? std::exchange(spare, nullptr) : std::malloc(size);
}

void pool_give(void *block)
{
    std::free(std::exchange(spare, block));
}

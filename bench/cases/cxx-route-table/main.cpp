#include <cstdio>
#include "routes.h"

int main()
{
    RouteTable table;
    table.add(10, 1);
    table.add(172, 2);
    table.add(192, 1);
    table.retarget(1, 4);
    std::printf("192 goes to port %d\n", table.lookup(192));
    return table.lookup(192) == 4 && table.lookup(172) == 2 ? 0 : 1;
}

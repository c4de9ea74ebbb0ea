#include "routes.h"

bool RouteTable::add(int prefix, int port)
{
    if (count_ == 16)
        return false;
    routes_[count_++] = {prefix, port};
    return true;
}

bool RouteTable::retarget(int from, int to)
{
    if (from == to)
        return false;
    for (int i = 0; i < count_; ++i) {
        if (routes_[i].port == from)
            routes_[i].port = to;
    }
}

int RouteTable::lookup(int prefix) const
{
    for (int i = 0; i < count_; ++i)
        if (routes_[i].prefix == prefix)
            return routes_[i].port;
    return -1;
}

#include <cstdio>
#include "element.h"

int setting(const Element &root, const char *key, int fallback)
{
    return root.child(key)->valueOr(fallback);
}

int main()
{
    Element root{"server", 0, {{"port", 8080, {}}, {"workers", 4, {}}}};
    int port = setting(root, "port", 80);
    int timeout = setting(root, "timeout", 30);
    std::printf("port %d, timeout %d\n", port, timeout);
    return port == 8080 && timeout == 30 ? 0 : 1;
}

#include "element.h"

const Element *Element::child(const std::string &wanted) const
{
    for (const Element &e : children)
        if (e.name == wanted)
            return &e;
    return nullptr;
}

int Element::valueOr(int fallback) const
{
    if (!this)
        return fallback;
    return value;
}

#include "layout.h"

int printable_area(const struct page *page, const struct margins *margins)
{
    int width = page->width - margins->left - margins->right;
    int height = page->height - margins->top - margins->bottom;

    return width > 0 && height > 0 ? width * height : 0;
}

#include "layout.h"

int pages_needed(const struct page *page, const struct margins *margins, int ink)
{
    if (ink <= 0)
        return 0;
    if (!margins) {
        int side = page->width / 10;
        margins = &(struct margins){ side, side, 25, 30 };
    }
    int area = printable_area(page, margins);
    if (area == 0)
        return -1;
    return (ink + area - 1) / area;
}

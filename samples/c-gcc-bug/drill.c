#include "shelf.h"

void plan_shelves(struct plan *plan, short height, short spacing)
{
    for (long at = spacing; at < height; at += spacing)
        plan_hole(plan, at);
}

/* Valid C that drills one hole. GCC 12 miscounts: the range is shorter than the step. */
void plan_crown(struct plan *plan, short height)
{
    for (long at = height + 20; at <= height + 60; at += 50)
        plan_hole(plan, at);
}

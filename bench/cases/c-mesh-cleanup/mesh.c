#include "mesh.h"

static double twice_area(struct point a, struct point b, struct point c)
{
    double ux = b.x - a.x, uy = b.y - a.y;
    double vx = c.x - a.x, vy = c.y - a.y;

    return ux * vy - uy * vx;
}

int drop_flat_faces(const struct point *points, struct face *faces, int count)
{
    int kept = 0;

    for (int i = 0; i < count; i++) {
        struct face f = faces[i];
        if (twice_area(points[f.a], points[f.b], points[f.c]) != 0.0)
            faces[kept++] = f;
    }
    return kept;
}

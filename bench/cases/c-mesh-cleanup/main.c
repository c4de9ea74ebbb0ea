#include <stdio.h>
#include "mesh.h"

int main(void)
{
    struct point points[] = { { 0.1, 0.2 }, { 1.7, 0.3 }, { 0.9, 1.3 }, { 0.9, 1.3 } };
    struct face faces[] = { { 0, 1, 2 }, { 0, 2, 3 }, { 1, 3, 0 } };
    int kept = drop_flat_faces(points, faces, 3);

    printf("%d faces kept\n", kept);
    return kept == 2 ? 0 : 1;
}

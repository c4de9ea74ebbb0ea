module main;

import core.stdc.stdio : printf;
import meter;

int main()
{
    static immutable double[5] levels = [0.2, 0.75, 1.0, 0.5, 1.25];
    immutable clipped = countClipped(levels[], defaultLimits());
    printf("%d clipped\n", clipped);
    return clipped == 2 ? 0 : 1;
}

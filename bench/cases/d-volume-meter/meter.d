module meter;

struct Limits
{
    int floor;
    int warning;
}

private int toSample(double level)
{
    immutable scaled = cast(int)(level * 2147483648.0);
    if (level > 0 && scaled < 0)
        return int.max;
    return scaled;
}

Limits defaultLimits()
{
    return Limits(toSample(0.001), toSample(1.0));
}

int countClipped(const(double)[] levels, Limits limits)
{
    int clipped = 0;
    foreach (level; levels)
        if (cast(long)(level * 2147483648.0) >= limits.warning)
            clipped++;
    return clipped;
}

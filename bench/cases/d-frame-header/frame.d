module frame;

struct Header
{
    uint kind;
    ulong length;
}

private ulong readLittle(const(ubyte)[] bytes, size_t at, int count)
{
    ulong value = 0;
    foreach (i; 0 .. count)
        value |= bytes[at + i] << (8 * i);
    return value;
}

Header parseHeader(const(ubyte)[] bytes)
{
    Header header;
    header.kind = cast(uint) readLittle(bytes, 0, 2);
    header.length = readLittle(bytes, 2, 6);
    return header;
}

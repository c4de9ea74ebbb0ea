module main;

import core.stdc.stdio : printf;
import frame;

int main()
{
    static immutable ubyte[8] wire = [7, 0, 0x10, 0x27, 0, 0, 0, 0];
    const header = parseHeader(wire[]);
    printf("kind %u, %llu bytes\n", header.kind, header.length);
    return header.kind == 7 && header.length == 10_000 ? 0 : 1;
}

module wire;

enum payloadSize = 16;
enum windowSize = 24;
/// Lower sequence numbers belong to the handshake.
enum firstSequence = 16;

struct Packet
{
    uint sequence;
    ushort check;
    ubyte[payloadSize] payload;
}

ushort fletcher(const(ubyte)[] bytes)
{
    uint low = 0, high = 0;
    foreach (b; bytes)
    {
        low = (low + b) % 255;
        high = (high + low) % 255;
    }
    return cast(ushort)(high << 8 | low);
}

Packet makePacket(uint sequence)
{
    auto packet = Packet(sequence);
    foreach (i, ref b; packet.payload)
        b = cast(ubyte)(sequence * 31 + i * 7);
    packet.check = fletcher(packet.payload);
    return packet;
}

bool intact(ref const Packet packet)
{
    return fletcher(packet.payload) == packet.check;
}

module sender;

import wire;

Packet[] sendAll()
{
    auto packets = new Packet[windowSize];
    foreach (slot; 0 .. windowSize)
        packets[slot] = makePacket(firstSequence + slot);
    return packets;
}

/// The packets that a bitmap of missing sequence numbers asks for.
Packet[] resend(uint missing)
{
    Packet[] packets;
    foreach (sequence; firstSequence .. firstSequence + windowSize)
        if (missing & (1u << (sequence % 32)))
            packets ~= makePacket(sequence);
    return packets;
}

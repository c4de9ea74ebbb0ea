module window;

import wire;

struct Window
{
    bool[windowSize] received;
}

void accept(ref Window slots, const(Packet)[] packets)
{
    foreach (ref packet; packets)
    {
        const slot = packet.sequence - firstSequence;
        if (slot < windowSize && intact(packet))
            slots.received[slot] = true;
    }
}

/// Sets bit `sequence % 32` for each packet that has not arrived, up to `limit` of them.
uint missingBits(ref const Window slots, uint limit)
{
    uint bits = 0;
    // Bug: the shift count lacks its `% 32`. x86 masks the count anyway, but once the
    // loop is unrolled the shifts by 32 or more are undefined constants and vanish.
    foreach (sequence; firstSequence .. firstSequence + windowSize)
    {
        if (slots.received[sequence - firstSequence])
            continue;
        bits |= 1u << sequence;
        if (--limit == 0)
            break;
    }
    return bits;
}

uint countReceived(ref const Window slots)
{
    uint count = 0;
    foreach (received; slots.received)
        count += received;
    return count;
}

module channel;

import wire;

/// Flips one bit in every `interval`th packet, if the line is noisy.
void addNoise(Packet[] packets, uint interval, bool noisy)
{
    foreach (i, ref packet; packets)
        if (noisy && i % interval == interval - 1)
            packet.payload[i % payloadSize] ^= 0x10;
}

/// Reverses every group of four packets, as parallel routes might.
void reorder(Packet[] packets)
{
    for (size_t start = 0; start + 4 <= packets.length; start += 4)
        foreach (i; 0 .. 2)
        {
            const held = packets[start + i];
            packets[start + i] = packets[start + 3 - i];
            packets[start + 3 - i] = held;
        }
}

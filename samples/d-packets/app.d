module app;

import core.stdc.stdio : printf;

import channel, sender, window, wire;

void transfer(ref Window slots, Packet[] packets, bool noisy)
{
    addNoise(packets, 7, noisy);
    reorder(packets);
    accept(slots, packets);
    printf("sent %zu, holding %u of %d\n", packets.length, countReceived(slots), windowSize);
}

int main()
{
    Window slots;
    transfer(slots, sendAll(), true);
    transfer(slots, resend(missingBits(slots, 8)), false);
    return countReceived(slots) == windowSize ? 0 : 1;
}

module ledger;

struct Ledger
{
    int[4] onHand;
    int shipped;

    bool reserve(size_t item, int count)
    {
        if (onHand[item] < count)
            return false;
        onHand[item] -= count;
        return true;
    }

    void receive(size_t item, int count)
    {
        assert(count > 0);
        onHand[item] += count;
    }

    void ship(size_t item, int count)
    {
        assert(count > 0);
        assert(reserve(item, count), "not enough stock");
        shipped += count;
    }
}

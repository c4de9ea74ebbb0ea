#include "ledger.h"

size_t journal_post(const struct transfer *journal, size_t count, struct account *accounts)
{
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        const struct transfer *entry = &journal[i];
        if (!account_transfer(&accounts[entry->from], &accounts[entry->to], entry->amount))
            refused++;
    }
    return refused;
}

cents journal_largest(const struct transfer *journal, size_t count)
{
    cents largest = 0;
    for (size_t i = 0; i < count; i++)
        if (journal[i].amount > largest)
            largest = journal[i].amount;
    return largest;
}

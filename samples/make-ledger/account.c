#include "ledger.h"

bool account_transfer(struct account *from, struct account *to, cents amount)
{
    cents debited, credited;
    if (from == to || !money_subtract(from->balance, amount, &debited))
        return false;
    if (!money_add(to->balance, amount, &credited))
        return false;
    from->balance = debited;
    to->balance = credited;
    return true;
}

int64_t account_total(const struct account *accounts, size_t count)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += accounts[i].balance;
    return total;
}

#include <stdio.h>

#include "ledger.h"

enum { RESERVE, TRADING, PAYROLL, ACCOUNTS };

static const struct transfer journal[] = {
    {TRADING, PAYROLL, 12500000},
    {PAYROLL, TRADING, 90000000},  /* refused: more than the account holds */
    {TRADING, RESERVE, 400000000}, /* refused: more than a balance can hold */
    {RESERVE, PAYROLL, 7500050},
};

static void print_balances(const struct account *accounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%-8s %13.2f\n", accounts[i].name, accounts[i].balance / 100.0);
}

int main(void)
{
    struct account accounts[ACCOUNTS] = {{"reserve", 1900000000}, {"trading", 650000000}, {"payroll", 3000000}};
    size_t entries = sizeof journal / sizeof *journal;
    int64_t opening = account_total(accounts, ACCOUNTS);
    size_t refused = journal_post(journal, entries, accounts);

    print_balances(accounts, ACCOUNTS);
    printf("%zu transfers, largest %.2f, %zu refused\n", entries, journal_largest(journal, entries) / 100.0, refused);
    if (account_total(accounts, ACCOUNTS) != opening) {
        puts("the books do not balance");
        return 1;
    }
    return 0;
}

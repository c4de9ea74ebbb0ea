#ifndef LEDGER_H
#define LEDGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int32_t cents;

struct account {
    const char *name;
    cents balance;
};

struct transfer {
    size_t from, to;
    cents amount;
};

bool money_add(cents a, cents b, cents *sum);
bool money_subtract(cents a, cents b, cents *difference);

bool account_transfer(struct account *from, struct account *to, cents amount);
int64_t account_total(const struct account *accounts, size_t count);

/* Posts the transfers in order and returns how many were refused. */
size_t journal_post(const struct transfer *journal, size_t count, struct account *accounts);
cents journal_largest(const struct transfer *journal, size_t count);

#endif

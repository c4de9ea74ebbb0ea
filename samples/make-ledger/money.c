#include "ledger.h"

bool money_add(cents a, cents b, cents *sum)
{
    /* Bug: signed overflow is undefined, so the optimiser concludes that the sum
       of two positive amounts is never negative and removes the check. */
    cents result = a + b;
    if (a > 0 && b > 0 && result < 0)
        return false;
    *sum = result;
    return true;
}

bool money_subtract(cents a, cents b, cents *difference)
{
    if (b < 0 || b > a)
        return false;
    *difference = a - b;
    return true;
}

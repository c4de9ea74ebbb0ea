module main;

import core.stdc.stdio : printf;
import labels;

int main()
{
    immutable uint[3] orders = [104729, 31, 560017];
    immutable uint[3] printed = [5, 4, 5];
    int wrong = 0;
    foreach (i, order; orders)
    {
        immutable digit = checkDigit(order);
        printf("%06u-%u\n", order, digit);
        wrong += digit != printed[i];
    }
    return wrong;
}

module main;

import core.stdc.stdio : printf;
import ledger;

int main()
{
    Ledger book;
    book.receive(2, 40);
    book.ship(2, 15);
    book.ship(2, 5);
    printf("%d left, %d shipped\n", book.onHand[2], book.shipped);
    return book.onHand[2] + book.shipped == 40 ? 0 : 1;
}

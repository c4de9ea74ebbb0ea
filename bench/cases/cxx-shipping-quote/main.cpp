#include <cstdio>
#include "quote.h"

int price_band(const int &grams)
{
    if (grams <= 2000)
        return 450;
    return grams <= 10000 ? 890 : 1990;
}

int main()
{
    std::vector<Parcel> order = {{20, 15, 10, 900}, {70, 20, 20, 1500}, {30, 30, 30, 4000}};
    int cents = quote(order);
    std::printf("%d cents\n", cents);
    return cents == 2530 ? 0 : 1;
}

#include <algorithm>
#include "quote.h"

static int handling(const Parcel &p)
{
    return p.length > 60 ? 300 : 0;
}

int quote(const std::vector<Parcel> &parcels)
{
    int cents = 0;
    for (const Parcel &p : parcels) {
        const auto &billable = std::max(p.volumetric(), p.packed());
        cents += handling(p);
        cents += price_band(billable);
    }
    return cents;
}

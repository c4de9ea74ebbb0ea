#include <vector>

struct Parcel {
    int length, width, height, grams;
    int volumetric() const { return length * width * height / 5; }
    int packed() const { return grams + 120; }
};

int price_band(const int &grams);
int quote(const std::vector<Parcel> &parcels);

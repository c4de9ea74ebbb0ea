#include <cstdio>
#include "gauge.h"

int main()
{
    Summary week = summarise(parse_readings("0 2.5 nan 11.25 0 nan 4"));
    std::printf("%d days, %.2f mm\n", week.days, week.total);
    return week.days == 5 && week.total == 17.75 ? 0 : 1;
}

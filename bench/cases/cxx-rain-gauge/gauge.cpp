#include <cmath>
#include <cstdlib>
#include "gauge.h"

std::vector<double> parse_readings(const char *line)
{
    std::vector<double> readings;
    for (char *end;; line = end) {
        double value = std::strtod(line, &end);
        if (end == line)
            return readings;
        readings.push_back(value);
    }
}

Summary summarise(const std::vector<double> &readings)
{
    Summary s{0, 0.0};
    for (double mm : readings) {
        if (std::isnan(mm))
            continue;
        ++s.days;
        s.total += mm;
    }
    return s;
}

#include <vector>

struct Summary { int days; double total; };

std::vector<double> parse_readings(const char *line);
Summary summarise(const std::vector<double> &readings);

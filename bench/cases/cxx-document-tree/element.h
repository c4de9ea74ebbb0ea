#include <string>
#include <vector>

struct Element {
    std::string name;
    int value;
    std::vector<Element> children;

    const Element *child(const std::string &wanted) const;
    int valueOr(int fallback) const;
};

int setting(const Element &root, const char *key, int fallback);

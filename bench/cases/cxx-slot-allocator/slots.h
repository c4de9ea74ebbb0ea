#include <cstdint>

class Slots {
public:
    int acquire();
    void release(int slot);
    int inUse() const;
private:
    std::uint32_t free_ = 0xffffffffu;
};

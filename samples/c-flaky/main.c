#include "radio.h"

int main(void)
{
    const struct burst *burst = receive();
    print_level("peak", burst_peak(burst));
    print_level("total", burst_total(burst));
    return 0;
}

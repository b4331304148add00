/* Round steps for ticks and bins. */
#ifndef HY_CORE_STEPS_H
#define HY_CORE_STEPS_H

#include <math.h>

/* The least of 1, 2 and 5 times a power of ten that is at least `size`. */
static inline double hy_round_step(double size) {
    double power = pow(10, floor(log10(size))), leading = size / power * (1 - 1e-9);
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

#endif

/* Seeded random numbers (SplitMix64), the same on every platform. */
#ifndef HY_CORE_RANDOM_H
#define HY_CORE_RANDOM_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} hy_random;

static inline uint64_t hy_scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Streams of one seed are unrelated to each other. */
static inline hy_random hy_random_new(uint64_t seed, uint64_t stream) {
    return (hy_random){hy_scramble(hy_scramble(seed + 1) + stream)};
}

static inline uint64_t hy_random_bits(hy_random *random) {
    return hy_scramble(random->state += 0x9e3779b97f4a7c15U);
}

/* In [0, 1). */
static inline double hy_random_uniform(hy_random *random) {
    return (double)(hy_random_bits(random) >> 11) * 0x1p-53;
}

static inline size_t hy_random_below(hy_random *random, size_t bound) {
    return (size_t)(((__uint128_t)hy_random_bits(random) * bound) >> 64);
}

static inline double hy_random_normal(hy_random *random) {
    double radius = sqrt(-2 * log(1 - hy_random_uniform(random)));
    return radius * cos(2 * M_PI * hy_random_uniform(random));
}

/* Fills `order` with a random permutation of 0 to count - 1. */
static inline void hy_random_order(hy_random *random, uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = hy_random_below(random, i + 1);
        order[i] = other == i ? 0 : order[other];
        order[other] = (uint32_t)i;
    }
}

#endif

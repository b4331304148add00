/* What kernels are written in: four doubles at a time, and a few primitives that each instruction
 * set defines. One source with a fixed number of lanes is why all tables agree to the bit. */
#ifndef HY_SIMD_LANES_H
#define HY_SIMD_LANES_H

#include <string.h>

#include "simd/kernels.h"

typedef double lanes __attribute__((vector_size(32)));

typedef uint64_t lane_bits __attribute__((vector_size(32)));

typedef int32_t integer_lanes __attribute__((vector_size(32)));

PRIMITIVE lanes all_lanes(double value) {
    return (lanes){value, value, value, value};
}

PRIMITIVE lanes load_lanes(const double *source) {
    lanes value;
    memcpy(&value, source, sizeof value);
    return value;
}

PRIMITIVE void store_lanes(void *destination, lanes value) {
    memcpy(destination, &value, sizeof value);
}

PRIMITIVE lanes choose(lane_bits mask, lanes if_set, lanes otherwise) {
    return (lanes)((mask & (lane_bits)if_set) | (~mask & (lane_bits)otherwise));
}

PRIMITIVE double sum_lanes(lanes value) {
    return (value[0] + value[1]) + (value[2] + value[3]);
}

/* a * b + c, rounded once. */
PRIMITIVE lanes multiply_add(lanes a, lanes b, lanes c);

/* a where it is greater, and otherwise b. */
PRIMITIVE lanes greater_of(lanes a, lanes b);

/* a where it is less, and otherwise b. */
PRIMITIVE lanes lesser_of(lanes a, lanes b);

PRIMITIVE lanes root_of(lanes squares);

/* A bit for each lane of a comparison that came out true. */
PRIMITIVE unsigned lane_mask(lane_bits truths);

/* Each lane holds two 16-bit integers. Gives their dot products, lane by lane. */
PRIMITIVE integer_lanes pair_products(integer_lanes a, integer_lanes b);

/* sum_lanes of each argument. */
PRIMITIVE lanes sum_each(lanes a, lanes b, lanes c, lanes d);

/* Bit i says whether block[i] is `wanted`, for 64 bytes. */
PRIMITIVE uint64_t match_bytes(const char *block, char wanted);

#endif

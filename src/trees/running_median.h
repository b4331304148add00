/* The weighted median of a growing set, and the absolute deviations from it, by two heaps: the
 * lower half with its greatest on top, and the upper half with its least. */
#ifndef HY_TREES_RUNNING_MEDIAN_H
#define HY_TREES_RUNNING_MEDIAN_H

#include <stddef.h>

typedef struct {
    double value, weight;
} hy_weighted_value;

/* It starts zeroed, but for `heaps`, which has `room` for all the values. */
typedef struct {
    hy_weighted_value *heaps; /* the lower from the front, and the upper from the back */
    size_t room, counts[2];
    double origin, weights[2], sums[2]; /* of each half, from the first value */
} hy_running_median;

void hy_add_to_median(hy_running_median *running, double value, double weight);

/* Where the halves weigh the same, it is midway between them. */
double hy_median_so_far(const hy_running_median *running);
double hy_deviations_so_far(const hy_running_median *running);

#endif

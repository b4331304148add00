/* Ranking doubles by radix sort. */
#ifndef HY_CORE_SORT_H
#define HY_CORE_SORT_H

#include "core/pool.h"

typedef struct {
    uint32_t index;
    uint32_t rank; /* 0 for the least value, 1 for the next distinct one... */
} hy_ranked;

/* Lists the indices of `values` in ascending order: stably, with NaN last and -0 equal to 0.
 * `spare` has room for `count` entries. Linear time. */
void hy_rank(const double *values, size_t count, hy_ranked *order, hy_ranked *spare);

/* The same into a new array, or NULL with the run failed. */
hy_ranked *hy_rank_new(hy_run *run, hy_pool *pool, const double *values, size_t count);

#endif

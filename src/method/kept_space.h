/* Training rows that a model keeps, to measure new rows against. */
#ifndef HY_METHOD_KEPT_SPACE_H
#define HY_METHOD_KEPT_SPACE_H

#include "geometry/distance.h"
#include "method/method.h"

/* Of precomputed distances it keeps only the number of rows. */
typedef struct {
    hy_space space;
    double *ranges; /* for Gower's distance */
} hy_kept_space;

/* The HY_NEEDS flags of a method that uses this distance. */
unsigned hy_needs_for_distance(hy_distance distance);

/* Fills `kept` in `pool`, and gives the space to fit with, which may need `scratch` and the table.
 */
bool hy_keep_space(hy_run *run, hy_pool *pool, hy_pool *scratch, const hy_table *x,
                   hy_distance distance, hy_kept_space *kept, hy_space *space);

bool hy_archive_space(const hy_archive *archive, const hy_table *inputs, hy_distance distance,
                      size_t rows, hy_kept_space *kept);

#endif

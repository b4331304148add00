/* The minimum spanning tree of rows, exactly and in linear memory. */
#ifndef HY_GEOMETRY_SPANNING_H
#define HY_GEOMETRY_SPANNING_H

#include "geometry/distance.h"

typedef struct {
    uint32_t a, b;
    double rdist;
} hy_link;

/* Gives one link fewer than the rows, shortest first. */
bool hy_spanning_tree(hy_run *run, const hy_space *space, hy_link *links);

/* The same under *mutual reachability*: no two rows are nearer than the
 * core distance of either, which is that to its k-th nearest row, itself included. */
bool hy_reachability_tree(hy_run *run, const hy_space *space, size_t k, hy_link *links);

/* Sorts by reduced distance, keeping the order of ties. */
bool hy_sort_links(hy_run *run, hy_link *links, size_t count);

#endif

/* What a set of rows makes of a node: its weight, impurity and values. */
#ifndef HY_TREES_MEASURE_H
#define HY_TREES_MEASURE_H

#include "trees/tree.h"

/* One target's side of a node. */
typedef struct {
    double *values; /* zeroed, with room for the weight of each class, or for the mean or median */
    double mean_rest; /* what one double cannot hold of the mean */
    bool mixed;
} hy_node_summary;

/* Fills in the weight and impurity of `node`, whose `rows` counts those listed. */
bool hy_measure_node(hy_run *run, int criterion, hy_outcomes target, const double *weights,
                     const uint32_t *rows, hy_node *node, hy_node_summary *summary);

/* Gives the nodes the statistics of the data's rows, of which those of no weight do not count. The
 * values get the width of its target. Fails if a node has no row. */
bool hy_measure_tree(hy_run *run, hy_arena *arena, int criterion, const hy_data *data,
                     hy_tree *tree);

#endif

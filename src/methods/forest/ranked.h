/* Growing a forest's trees from the ranks of a table of numbers. They are as exact as those of
 * src/trees/, which takes any table, but a node touches only the few columns that it draws. */
#ifndef HY_METHODS_FOREST_RANKED_H
#define HY_METHODS_FOREST_RANKED_H

#include "methods/forest/forest.h"

typedef struct {
    const hy_data *data;
    const hy_tree_params *params;
    bool keeps_nodes;
    uint32_t *ranks; /* by row and column; equal values share one */
} hy_ranked_table;

/* Leaves `ranks` NULL unless the table is unweighted numbers with none missing, and nothing but
 * max_depth and min_samples_split holds a tree back from its Gini impurity or squared error. */
bool hy_rank_table(hy_run *run, hy_arena *arena, const hy_data *data,
                   const hy_forest_params *chosen, hy_ranked_table *table);

/* One thread's working space. */
typedef struct hy_ranked_grower hy_ranked_grower;

hy_ranked_grower *hy_new_ranked_grower(hy_run *run, hy_arena *arena, const hy_ranked_table *table);

/* `counts` is NULL, or how often each row was drawn. Adds each split's fall in impurity to its
 * column's `gains`. */
bool hy_grow_ranked(hy_run *run, hy_arena *arena, hy_ranked_grower *grower, const double *counts,
                    hy_random *random, hy_forest_tree *tree, double *gains);

#endif

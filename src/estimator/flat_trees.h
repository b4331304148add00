/* The trees of one score as plain tables. Thousands of trees as nested statements are too slow to
 * compile, and their Shapley values need a walk in any case. */
#ifndef HY_ESTIMATOR_FLAT_TREES_H
#define HY_ESTIMATOR_FLAT_TREES_H

#include "table/table.h"

typedef struct {
    uint32_t child;   /* how far on the first of its two is; 0 for a leaf */
    uint32_t feature; /* a number goes to the first child if it is at most `number` */
    int64_t slots;    /* for a category, where its slots start in `first_slots`; otherwise -1 */
    bool missing_first;
    double number; /* of a leaf, its value */
} hy_flat_node;

typedef struct {
    HY_VECTOR(hy_flat_node) nodes;
    HY_VECTOR(double) shares;      /* for Shapley values: each node's, of its parent's weight */
    HY_VECTOR(double) means;       /* for Shapley values: each node's, of the leaves below it */
    HY_VECTOR(double) roots;       /* positions among the nodes */
    HY_VECTOR(double) first_slots; /* 1 where a slot goes to the first child */
    size_t score;
    size_t players; /* the most terms that the splits of one path read */
} hy_flat_trees;

#endif

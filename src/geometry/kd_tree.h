/* A balanced k-d tree with a bounding box for each node. Node n has children 2n + 1 and 2n + 2. */
#ifndef HY_GEOMETRY_KD_TREE_H
#define HY_GEOMETRY_KD_TREE_H

#include "linalg/matrix.h"

typedef struct {
    uint32_t begin, end; /* in the tree's order */
    uint32_t first_row;  /* the least row in it, which settles ties without a visit */
} hy_kd_node;

typedef struct {
    size_t columns, n_nodes, first_leaf;
    hy_kd_node *nodes;
    double *boxes;    /* for each node, its lower corner and then its upper */
    uint32_t *rows;   /* the row of each point, in the tree's order */
    hy_matrix points; /* in that order */
} hy_kd_tree;

bool hy_build_kd_tree(hy_run *run, hy_pool *pool, const hy_matrix *points, hy_kd_tree *tree);

#endif

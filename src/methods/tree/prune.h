/* Cutting a grown tree back. */
#ifndef HY_METHODS_TREE_PRUNE_H
#define HY_METHODS_TREE_PRUNE_H

#include "methods/tree/encode.h"

/* The random stream that picks the rows which pruning holds out. */
enum { HY_PRUNING_STREAM = 1 };

/* For each node, the least alpha at which cost-complexity pruning makes it a leaf or removes it.
 * The cost of a tree is its leaves' share of weight times impurity, plus alpha for each leaf. */
double *hy_collapse_alphas(hy_run *run, hy_pool *pool, const hy_tree *tree);

/* Each of these grows a tree, prunes it its own way and fills `state` in `pool`. */
bool hy_prune_at(hy_run *run, hy_pool *pool, const hy_encoded *encoded, double alpha,
                 hy_tree_state *state);
bool hy_prune_by_cv(hy_run *run, hy_pool *pool, const hy_encoded *encoded, hy_tree_state *state);
bool hy_prune_by_holdout(hy_run *run, hy_pool *pool, const hy_encoded *encoded,
                         hy_tree_state *state);

#endif

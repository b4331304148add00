/* What a tree and a model tree share once they are grown. The state of each starts with a
 * hy_tree_state. */
#ifndef HY_METHODS_TREE_PRESENTING_H
#define HY_METHODS_TREE_PRESENTING_H

#include "methods/rules/equation.h"

bool hy_archive_tree_state(const hy_archive *archive, hy_fitted *self);

/* Adds the size, nodes and pruning, and gives the nodes. `how` says what pruned it. */
json_t *hy_put_tree(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                    const char *how, hy_report *report, json_t *object);

/* `equations` is NULL, or has one for each node. */
bool hy_lower_tree(const hy_fitted *self, const hy_equation *equations, hy_formula *f);

#endif

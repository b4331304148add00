/* What a tree and a model tree share once they are grown. The state of each starts with a
 * hy_tree_state. */
#ifndef HY_TREES_PRESENTING_H
#define HY_TREES_PRESENTING_H

#include "trees/rules/equation.h"

bool hy_archive_tree_state(const hy_archive *archive, hy_fitted *self);

/* Adds the size, nodes and pruning, and gives the nodes. `how` says what pruned it. */
json_t *hy_put_tree(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                    const char *how, hy_report *report, json_t *object);

/* `equations` is NULL, or has one for each node. */
bool hy_lower_tree(const hy_fitted *self, const hy_equation *equations, hy_formula *f);

/* What a `tree` predicts at a node: the probability of class k, or with k = 0 the mean. */
static inline double hy_node_output(const hy_fitted *self, size_t index, size_t k) {
    const hy_tree *tree = &((const hy_tree_state *)self->state)->tree;
    const hy_node *node = &tree->nodes.items[index];
    double value = hy_node_values(tree, index)[k];
    return self->target->task != HY_CLASSIFICATION
               ? value
               : hy_smoothed(value / node->weight, node->rows, node->weight,
                             ((const hy_tree_params *)self->params)->smoothing, tree->width);
}

/* The scores that path contributions add up to: the value, or class probabilities. */
bool hy_list_tree_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                         hy_score_list *scores);

/* Adds the path contributions of one row to its `amounts`, and returns its leaf. */
uint32_t hy_add_path_contributions(const hy_fitted *self, const hy_table *x, size_t row,
                                   const hy_contribution_array *array, double *amounts);

/* The standard deviation of a regression's rows in a node, which only squared error records. */
static inline double hy_node_deviation(const hy_fitted *self, const hy_node *node) {
    return ((const hy_tree_params *)self->params)->criterion > HY_SQUARED_ERROR
               ? NAN
               : sqrt(node->impurity);
}

#endif

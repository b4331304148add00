/* An ensemble of binary trees as Shapley values and exports see it. Each method keeps its trees in
 * the form that predicts fastest, and lists one at a time in this one. */
#ifndef HY_TREES_ENSEMBLE_H
#define HY_TREES_ENSEMBLE_H

#include "trees/rules/test.h"

typedef struct {
    uint32_t child; /* the first of two, which come after it; 0 for a leaf */
    uint32_t feature;
    const void *split; /* in the method's own form */
    double weight;     /* of its training rows, above 0. Only a leaf's need be given */
    double value;      /* of a leaf */
} hy_ensemble_node;

/* Each score is its base plus the leaves that a row reaches in its trees. */
typedef struct {
    const hy_fitted *self;
    size_t trees;     /* of each score */
    size_t max_nodes; /* in a tree */
    /* Returns the number of nodes. */
    size_t (*list_nodes)(const hy_fitted *self, size_t score, size_t tree, hy_ensemble_node *nodes);
    /* Optional: whatever `choose_children` needs to know of a block of rows. */
    const void *(*read_rows)(hy_run *run, hy_arena *arena, const hy_fitted *self, const hy_table *x,
                             size_t first, size_t count);
    /* Writes 0 or 1 for each row of the block. */
    void (*choose_children)(const hy_fitted *self, size_t tree, const void *split,
                            const hy_table *x, const void *read, size_t first, size_t count,
                            uint8_t *children);
    /* The rows that go to one child. */
    bool (*test_child)(hy_run *run, hy_arena *arena, const hy_fitted *self, size_t tree,
                       const void *split, size_t child, hy_test *test);
} hy_ensemble;

/* Lists a tree, sums its weights and makes a leaf of each branch whose leaves agree. Nodes below
 * those stay in the list, but nothing leads to them. A split's value is the mean below it. */
size_t hy_list_ensemble_tree(const hy_ensemble *ensemble, size_t score, size_t tree,
                             hy_ensemble_node *nodes);

/* Adds to each score's base the mean of its trees over their training rows. */
bool hy_add_mean_leaves(hy_run *run, const hy_ensemble *ensemble, hy_score_list *scores);

/* Exact Shapley values, which add up to the trees' sum less that mean. */
bool hy_find_shapley_values(hy_run *run, const hy_ensemble *ensemble, const hy_table *x,
                            const hy_contribution_array *array);

/* The points and weights of Gauss-Legendre quadrature between 0 and 1. */
void hy_legendre_rule(size_t count, double *points, double *weights);

/* Each of `count` scores as a formula. */
hy_refs hy_lower_ensemble(const hy_ensemble *ensemble, const double *bases, size_t count,
                          hy_formula *f);

/* The part of that which needs tables: the scores if the target walks them, and any contributions.
 */
hy_refs hy_lower_to_tables(const hy_ensemble *ensemble, const double *bases, size_t count,
                           hy_formula *f);

/* Shows each feature's share of the `gains`, which are those of splits in training. */
void hy_view_gains(hy_run *run, const hy_fitted *self, const double *gains,
                   const uint32_t *features, size_t count, const hy_show_options *options,
                   hy_report *report, json_t *object);

#endif

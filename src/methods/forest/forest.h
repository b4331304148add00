/* A random forest, in a form that is small and quick to walk. */
#ifndef HY_METHODS_FOREST_FOREST_H
#define HY_METHODS_FOREST_FOREST_H

#include "trees/tree.h"

typedef struct {
    hy_tree_params tree;
    int64_t n_estimators;
    bool bootstrap, balance_samples, oob_score, keep_nodes;
    double max_samples, smoothing;
} hy_forest_params;

/* Nodes are in breadth-first order. A number above the threshold takes the second child. */
typedef struct {
    uint32_t child; /* the first of two, from the tree's root; 0 for a leaf */
    /* Twice the feature, plus 1 if missing takes the second child. A leaf of one class has that
     * class, and a mixed one the number of classes plus its row among the `shares`. */
    uint32_t code;
    /* A threshold, a regression's value, or the first of a category's words among the `sets`. */
    double number;
} hy_forest_node;

/* What predicting has no need of. */
typedef struct {
    double weight, impurity, value; /* the last for a regression */
    uint32_t rows;
} hy_node_details;

typedef struct {
    size_t count, n_mixed, n_set_words;
    hy_forest_node *nodes;
    float *weights; /* of each leaf, as a share of the tree's */
    double *shares;
    uint32_t *sets; /* a bit for each level that takes the second child: see hy_level_bit */
    hy_node_details *details; /* with keep_nodes */
} hy_forest_tree;

typedef struct {
    size_t count;
    hy_forest_tree *trees;
    size_t n_used;
    uint32_t *used; /* the features that are split, ascending */
    double *gains;  /* for each: the mean over the trees of its share of the fall in impurity */
    /* Out of bag, or NaN: the accuracy or R², and the log loss or RMSE. */
    double oob_score, oob_loss;
    /* With keep_nodes, each training row's outputs out of bag. They are never saved. */
    double *oob_outputs;
    size_t n_oob_outputs;
} hy_forest;

/* The first two bits are for unseen and missing. */
static inline size_t hy_level_bit(int32_t code) {
    return (size_t)code + 2;
}

static inline size_t hy_set_words(const hy_column *column) {
    return (column->levels.count + 2 + 31) / 32;
}

static inline uint32_t hy_forest_side(const hy_forest_tree *tree, const hy_forest_node *node,
                                      const hy_table *x, size_t row) {
    size_t feature = node->code >> 1;
    if (hy_splits_levels(x, feature)) {
        size_t bit = hy_level_bit(x->columns.items[feature].codes[row]);
        return tree->sets[(size_t)node->number + bit / 32] >> bit % 32 & 1;
    }
    double value = hy_feature_at(x, row, feature);
    return (value > node->number) | ((isnan(value) != 0) & node->code);
}

/* The probability of a class in a leaf, or a regression's value. */
static inline double hy_forest_output(const hy_forest_tree *tree, const hy_forest_node *leaf,
                                      size_t classes, size_t label) {
    return !classes               ? leaf->number
           : leaf->code < classes ? leaf->code == label
                                  : tree->shares[(leaf->code - classes) * classes + label];
}

/* Smoothing adds imagined trees that give every class the same probability. */
static inline double hy_imagined_trees(const hy_fitted *self) {
    return self->target->labels.count ? ((const hy_forest_params *)self->params)->smoothing : 0;
}

/* Between the forest's form of a tree and the full one, which needs the `details`. */
bool hy_pack_tree(hy_run *run, const hy_fitted *self, const hy_tree *tree, hy_forest_tree *packed);
bool hy_unpack_tree(hy_run *run, hy_arena *arena, const hy_fitted *self,
                    const hy_forest_tree *packed, hy_tree *tree);

bool hy_fit_forest(hy_run *run, hy_fitted *self, const hy_data *data);
bool hy_refit_forest_leaves(hy_run *run, hy_fitted *self, const hy_data *data);

/* The mean over the trees, less for each row those that have its bit in `skipped`, unless that is
 * NULL. A row that every tree skips gets NaN. */
bool hy_average_trees(hy_run *run, const hy_fitted *self, const hy_table *x,
                      uint64_t *const *skipped, double *outputs);

bool hy_lower_forest(const hy_fitted *self, hy_formula *f);

extern const hy_contributor hy_forest_contributor;

#endif

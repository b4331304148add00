/* A decision tree: its parameters, its nodes and how a row finds its leaf. */
#ifndef HY_TREES_TREE_H
#define HY_TREES_TREE_H

#include "estimator/method.h"

enum {
    HY_AUTO_CRITERION,
    HY_GINI,
    HY_ENTROPY,
    HY_SQUARED_ERROR,
    HY_ABSOLUTE_ERROR,
    HY_POISSON_DEVIANCE
};
enum { HY_BEST_SPLITTER, HY_RANDOM_SPLITTER };
enum { HY_PRUNE_AUTO, HY_PRUNE_CV, HY_PRUNE_REDUCED_ERROR, HY_PRUNE_NONE };
enum {
    HY_ALL_FEATURES = -1,
    HY_ROOT_OF_FEATURES = -2,
    HY_LOG_OF_FEATURES = -3,
    HY_AUTO_FEATURES = -4
};

typedef struct {
    int criterion, splitter, prune;
    int64_t max_depth, max_leaf_nodes; /* negative for no limit */
    int64_t min_samples_leaf, min_samples_split, prune_folds;
    double min_weight_fraction_leaf, min_impurity_decrease, ccp_alpha, validation_fraction;
    double smoothing;    /* none if negative, as in a model of format 1 */
    double max_features; /* a share, a number or one of the words above; 0 is all too */
    bool multiway;
    hy_map class_weight;
    hy_strings monotone;
} hy_tree_params;

/* Children are consecutive and come after their parent. A number at or below the threshold takes
 * branch 0, and a level takes the branch of its route. */
typedef struct {
    uint32_t feature;
    uint32_t first_child, n_children; /* a leaf has none */
    int32_t missing_branch;           /* -1 if no training row here had a missing value */
    uint32_t default_branch;          /* the heaviest, for what no training row here had */
    uint32_t first_route, n_routes;
    uint32_t rows;
    double threshold;
    double weight, impurity;
} hy_node;

/* A node's routes ascend by level. */
typedef struct {
    int32_t level;
    uint32_t branch;
} hy_route;

typedef struct {
    size_t width; /* values for each node: the weight of each class, or the mean */
    HY_VECTOR(hy_node) nodes;
    HY_VECTOR(double) values;
    HY_VECTOR(hy_route) routes;
} hy_tree;

/* The cross-validated loss of each tree that pruning could have chosen, largest first. */
typedef struct {
    size_t count;
    double *alphas, *leaves, *losses, *errors;
} hy_pruning_curve;

typedef struct {
    hy_tree tree;
    size_t grown_leaves; /* before pruning */
    double alpha;        /* that it was pruned at */
    hy_pruning_curve curve;
} hy_tree_state;

static inline double *hy_node_values(const hy_tree *tree, size_t node) {
    return tree->values.items + node * tree->width;
}

static inline bool hy_splits_levels(const hy_table *x, size_t feature) {
    return feature < x->columns.count && hy_has_levels(&x->columns.items[feature]);
}

/* The branch that training taught for this row's value, or -1 if it taught none. */
static inline int32_t hy_learnt_branch(const hy_tree *tree, const hy_node *node, const hy_table *x,
                                       size_t row) {
    if (!node->n_routes) {
        double value = hy_feature_at(x, row, node->feature);
        return isnan(value) ? node->missing_branch : value > node->threshold;
    }
    int32_t level = x->columns.items[node->feature].codes[row];
    if (level == HY_MISSING)
        return node->missing_branch;
    const hy_route *route = tree->routes.items + node->first_route;
    for (uint32_t count = node->n_routes; count > 1; count -= count / 2)
        route += route[count / 2].level <= level ? count / 2 : 0;
    return route->level == level ? (int32_t)route->branch : -1;
}

static inline uint32_t hy_child_for(const hy_tree *tree, const hy_node *node, const hy_table *x,
                                    size_t row) {
    int32_t branch = hy_learnt_branch(tree, node, x, row);
    return node->first_child + (branch < 0 ? node->default_branch : (uint32_t)branch);
}

static inline uint32_t hy_leaf_for(const hy_tree *tree, const hy_table *x, size_t row) {
    uint32_t node = 0;
    while (tree->nodes.items[node].n_children)
        node = hy_child_for(tree, &tree->nodes.items[node], x, row);
    return node;
}

/* The midpoint, written as a person would if that differs only by rounding, so that the threshold
 * that is printed is the one that is used. If `high` is NaN it is infinite. */
double hy_threshold_between(double low, double high, bool dates);

/* Replaces `auto`, and refuses a criterion of the other task. */
bool hy_settle_criterion(hy_run *run, const char *method, const hy_data *data,
                         hy_tree_params *chosen);

size_t hy_count_leaves(const hy_tree *tree);

/* Copies the tree in breadth-first order, making a leaf of each node that `collapsed` flags, unless
 * that is NULL. */
bool hy_copy_tree(hy_run *run, hy_arena *arena, const hy_tree *tree, const bool *collapsed,
                  hy_tree *copy);

/* Puts the root of `branch` in the place of leaf `node`, and appends the rest. */
bool hy_graft(hy_run *run, hy_arena *arena, hy_tree *tree, uint32_t node, const hy_tree *branch);

/* Saves or loads the nodes, and checks what it loads against the schema. */
bool hy_archive_tree(const hy_archive *archive, const hy_fitted *self, hy_tree *tree);

void hy_summarise_tree(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                       hy_report *report, json_t *object);
bool hy_explain_tree(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                     json_t *cases);

#endif

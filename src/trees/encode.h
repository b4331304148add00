/* The table in the forms that split searches want, made once and shared by every tree grown on it.
 * Each form keeps every distinct value apart, so the searches are exact. */
#ifndef HY_TREES_ENCODE_H
#define HY_TREES_ENCODE_H

#include "core/sort.h"
#include "simd/kernels.h"
#include "trees/tree.h"

enum { HY_LANES = 8, HY_MAX_BINS = 256, HY_MAX_BINNED_CLASSES = 64 };

/* Up to eight number columns with few distinct values, as one byte per cell. Bins ascend by value,
 * with missing last. */
typedef struct {
    size_t lanes;
    uint8_t *bins; /* [row][HY_LANES] */
    uint32_t features[HY_LANES];
    uint32_t n_bins[HY_LANES];
    double values[HY_LANES][HY_MAX_BINS];
} hy_binned_group;

/* Any other number column, as its rows in order of value. */
typedef struct {
    uint32_t feature;
    uint32_t missing_rank; /* UINT32_MAX if none is missing */
    hy_ranked *entries;
} hy_sorted_column;

/* The nonzero cells of the sparse block, by feature and then by value. Ranks run through all. */
typedef struct {
    size_t count;
    hy_ranked *entries;
    uint32_t *feature_of_rank;
    double *value_of_rank;
} hy_sorted_sparse;

typedef enum { HY_BINNED, HY_SORTED, HY_LEVELS, HY_SPARSE } hy_column_form;

/* Where a dense column is in the encoded table. */
typedef struct {
    hy_column_form form;
    uint32_t unit, lane;
} hy_column_place;

typedef struct {
    hy_data data; /* with the class weights in its weights, which may therefore be 0 */
    const hy_tree_params *params;
    const hy_kernels *kernels;
    bool entropy;
    const double *x_log_x; /* of each whole number up to the row count, for unweighted entropy */

    HY_VECTOR(hy_binned_group) groups;
    HY_VECTOR(hy_sorted_column) sorted;
    HY_VECTOR(uint32_t) categories;
    hy_sorted_sparse sparse;
    size_t max_levels;
    hy_column_place *places;
    size_t features_tried;    /* at each node, or 0 for all */
    bool whole_weights;       /* sums of the weights are exact */
    bool general;             /* see hy_needs_general_search */
    size_t slots;             /* the classes, or values, of all the targets */
    const int8_t *directions; /* NULL, or of each feature's monotone constraint */
} hy_encoded;

/* How many of `all` a node draws, or 0 if it tries them all. */
size_t hy_features_tried(const hy_tree_params *params, size_t all);

/* The tuned searches know one target, and Gini, entropy or squared error with no constraint. */
bool hy_needs_general_search(const hy_tree_params *params, const hy_data *data);

/* The features as they are best searched: a sparse block becomes columns if the search needs every
 * row in order, or if that takes little memory and a node draws only a few of them. NULL on
 * failure. */
const hy_table *hy_table_to_search(hy_run *run, hy_arena *arena, const hy_tree_params *params,
                                   const hy_table *x);

/* The parameters of `self` start with hy_tree_params. */
bool hy_encode_for_trees(hy_run *run, hy_arena *arena, const hy_fitted *self, const hy_data *data,
                         hy_encoded *encoded);

#endif

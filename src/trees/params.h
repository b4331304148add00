/* The parameters that a tree and a forest share. */
#ifndef HY_TREES_PARAMS_H
#define HY_TREES_PARAMS_H

#include "estimator/monotone.h"
#include "trees/tree.h"

#define HY_TREE_PARAM(field, kind) HY_PARAM(hy_tree_params, field, kind)

// clang-format off
#define HY_TREE_GROWTH_PARAMS \
    {HY_TREE_PARAM(criterion, HY_CHOICE), "auto", "auto|gini|entropy|squared_error|absolute_error|poisson", \
     .help = "The impurity that splits reduce; auto is gini for classes"}, \
    {HY_TREE_PARAM(splitter, HY_CHOICE), "best", "best|random", \
     .help = "Tries every threshold of a number, or just one that is drawn within its range"}, \
    {HY_TREE_PARAM(max_depth, HY_INTEGER), "none", "none", .min = 1, \
     .help = "The most splits between the root and a leaf"}, \
    {HY_TREE_PARAM(min_samples_leaf, HY_INTEGER), "1", .min = 1, .help = "The fewest rows in a leaf"}, \
    {HY_TREE_PARAM(min_samples_split, HY_INTEGER), "2", .min = 2, \
     .help = "The fewest rows in a node that is split"}, \
    {HY_TREE_PARAM(min_weight_fraction_leaf, HY_REAL), "0", .max = 0.5, \
     .help = "The least share of all the weight in a leaf"}, \
    {HY_TREE_PARAM(max_leaf_nodes, HY_INTEGER), "none", "none", .min = 2, \
     .help = "The most leaves; the splits that gain most are made first"}, \
    {HY_TREE_PARAM(min_impurity_decrease, HY_REAL), "0", \
     .help = "The least that a split must lower the whole tree's impurity"}, \
    {HY_TREE_PARAM(ccp_alpha, HY_REAL), "0", .help = "Prunes at this cost for each leaf"}, \
    HY_MONOTONE_PARAM(hy_tree_params), \
    HY_CLASS_WEIGHT_PARAM(hy_tree_params)

#define HY_MAX_FEATURES_PARAM(usual, more_help) \
    {HY_TREE_PARAM(max_features, HY_REAL), usual, "all|sqrt|log2|auto", .positive = true, \
     .help = "The random features that a split chooses among: a share below 1, or a " \
             "number" more_help}
// clang-format on

#endif

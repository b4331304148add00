/* Finding a node's best split: what the searches over each form of column share.
 *
 * A set of rows is summed up in a tally: one slot for each class in the node (or one for the
 * weighted deviations from the node's mean), then its weight, then its row count. The gain of a
 * split is the fall in weight times impurity. For Gini and squared error alike that is the sum over
 * both sides of (squared slots / weight), less the same for the whole. */
#ifndef HY_TREES_SEARCH_H
#define HY_TREES_SEARCH_H

#include "trees/encode.h"

enum { HY_TALLY_WEIGHT = 0, HY_TALLY_ROWS = 1, HY_TALLY_EXTRAS = 2 };

/* What monotone constraints leave for a node's value, or its probability of the second class. */
typedef struct {
    double lower, upper;
} hy_bounds;

/* The node being split. */
typedef struct {
    const hy_encoded *encoded;
    const uint32_t *rows;
    size_t count, min_rows, max_branches;
    size_t n_slots;
    uint32_t *slot_of_class;
    double *total; /* the slots alone, padded with zeros to a multiple of 4 */
    double weight;
    double mean, mean_rest; /* two parts, since one double cannot centre 1e9 + 0.1 well enough */
    double score;           /* of the whole */
    double tolerance;       /* gains closer than this are tied */
    double min_weight;      /* on each side, where rows are weighted */
    uint64_t shuffle;       /* 0, or where features are drawn, what orders them for ties */
    double ceiling;         /* the gain of a perfect split */
    /* For the general search: */
    const double *centres; /* that each target's values are measured from */
    hy_bounds bounds;
    uint64_t seed;
} hy_search_node;

typedef struct {
    double gain; /* -1 until a split is found */
    uint32_t feature;
    hy_column_form form;
    uint32_t unit, lane;    /* where in the encoded table the column is */
    uint32_t cut;           /* the last bin or rank on the left */
    int32_t missing_branch; /* -1 if none is missing */
    double low, high; /* the values either side of the cut; `high` is NaN if only missing is */
} hy_candidate;

#define HY_NO_CANDIDATE ((hy_candidate){.gain = -1})

/* One thread's working space. */
typedef struct {
    hy_arena *arena;
    double *tallies;   /* room for two */
    int64_t *counts;   /* two for each class */
    double *histogram; /* all zero between searches */
    struct hy_level_search *levels;
} hy_search_space;

/* The gain that a split on `feature` must exceed. Ties go to the earlier column, and within a
 * column to the first split tried. */
static inline double hy_gain_to_beat(const hy_search_node *node, const hy_candidate *best,
                                     uint32_t feature) {
    if (best->gain < 0)
        return -node->ceiling;
    bool earlier = node->shuffle ? hy_scramble(node->shuffle + feature) <
                                       hy_scramble(node->shuffle + best->feature)
                                 : feature < best->feature;
    return earlier ? best->gain - node->tolerance : best->gain + node->tolerance;
}

HY_INLINE double hy_deviation(const hy_search_node *node, size_t row) {
    return node->encoded->data.values[row] - node->mean - node->mean_rest;
}

HY_INLINE size_t hy_tally_size(const hy_search_node *node) {
    return node->n_slots + HY_TALLY_EXTRAS;
}

/* In the general search, a tally has a slot for each value or class of each target. */
void hy_tally_targets(const hy_search_node *node, size_t row, double *slots);
double hy_general_score(const hy_search_node *node, const double *slots, double weight,
                        bool complement);

HY_INLINE void hy_tally_row(const hy_search_node *node, size_t row, double *tally) {
    const hy_data *data = &node->encoded->data;
    double weight = hy_weight_at(data, row);
    if (node->encoded->general)
        hy_tally_targets(node, row, tally);
    else if (data->classes)
        tally[node->slot_of_class[data->classes[row]]] += weight;
    else
        tally[0] += weight * hy_deviation(node, row);
    tally[node->n_slots + HY_TALLY_WEIGHT] += weight;
    tally[node->n_slots + HY_TALLY_ROWS]++;
}

HY_INLINE void hy_add_tally(const hy_search_node *node, double *to, const double *from,
                            double sign) {
    for (size_t i = 0; i < hy_tally_size(node); i++)
        to[i] += sign * from[i];
}

HY_INLINE double hy_x_log_x(const hy_encoded *encoded, double x) {
    if (encoded->x_log_x)
        return encoded->x_log_x[(int64_t)x];
    return x > 0 ? x * log2(x) : 0;
}

/* The score of some slots, or with `complement` of the rest of the node. */
HY_INLINE double hy_score_of(const hy_search_node *node, const double *slots, double weight,
                             bool complement) {
    if (node->encoded->general)
        return hy_general_score(node, slots, weight, complement);
    double sum = 0;
    for (size_t k = 0; k < node->n_slots; k++) {
        double slot = complement ? node->total[k] - slots[k] : slots[k];
        sum += node->encoded->entropy ? hy_x_log_x(node->encoded, slot) : slot * slot;
    }
    return node->encoded->entropy ? sum - hy_x_log_x(node->encoded, weight) : sum / weight;
}

/* The gain of sending the tallied rows left, or -infinity if either side would be too small. */
HY_INLINE double hy_gain_of(const hy_search_node *node, const double *left) {
    double weight = left[node->n_slots + HY_TALLY_WEIGHT],
           rows = left[node->n_slots + HY_TALLY_ROWS];
    if (rows < (double)node->min_rows || rows + (double)node->min_rows > (double)node->count ||
        weight <= node->min_weight || node->weight - weight <= node->min_weight)
        return -INFINITY;
    return hy_score_of(node, left, weight, false) +
           hy_score_of(node, left, node->weight - weight, true) - node->score;
}

/* Each sparse feature is tried with this chance. */
typedef struct {
    double chance;
    uint64_t seed;
} hy_feature_draw;

/* Each replaces `best` if it finds better. `entries` are the node's part of a sorted list. */
void hy_search_binned(const hy_search_node *node, uint32_t group, hy_search_space *space,
                      hy_candidate *best);
/* The same for up to HY_LANES binned columns of any groups. */
void hy_search_picked(const hy_search_node *node, const hy_column_place *places, size_t count,
                      hy_search_space *space, hy_candidate *best);
void hy_search_sorted(const hy_search_node *node, uint32_t column, const hy_ranked *entries,
                      hy_search_space *space, hy_candidate *best);
bool hy_search_general(hy_run *run, const hy_search_node *node, uint32_t column,
                       const hy_ranked *entries, hy_search_space *space, hy_candidate *best);
void hy_search_sparse(const hy_search_node *node, const hy_ranked *entries, size_t count,
                      hy_feature_draw draw, hy_search_space *space, hy_candidate *best);
bool hy_search_levels(hy_run *run, const hy_search_node *node, uint32_t feature,
                      hy_search_space *space, hy_candidate *best);

/* The fall in absolute error if each of the node's rows takes the branch that is listed for it. */
bool hy_absolute_gain(hy_run *run, const hy_search_node *node, const uint32_t *branches,
                      double *gain);

/* Repeats the search on the category column that won, and writes its routes, branch count and
 * missing branch into `split`. */
bool hy_route_levels(hy_run *run, const hy_search_node *node, hy_search_space *space,
                     hy_arena *arena, hy_tree *tree, hy_node *split);

#endif

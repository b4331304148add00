/* A model of boosted trees. Its trees split *columns* of bins, of which a category may have
 * several: one of its levels, and others that order the levels by the target. */
#ifndef HY_METHODS_BOOST_BOOST_H
#define HY_METHODS_BOOST_BOOST_H

#include "boosting/bins.h"
#include "boosting/objective.h"
#include "estimator/method.h"
#include "simd/kernels.h"

/* A leaf is known by one byte. */
enum { HY_MAX_BOOSTED_LEAVES = 256 };

/* Each `auto` or `none` is negative. */
typedef struct {
    double learning_rate, l2_regularization, subsample, split_noise, max_features;
    int64_t max_iter, max_leaf_nodes, max_depth, min_samples_leaf, max_bins;
    bool early_stopping;
    int64_t bags, n_iter_no_change;
    double validation_fraction, tol;
    hy_strings monotone;
    hy_map class_weight;
    int loss;
    double power, quantile;
} hy_boost_params;

/* A leaf, in the place of the split that made it. */
typedef struct {
    float value, weight;
} hy_boosted_leaf;

/* A score is its base, plus `scale` times the values of the leaves that a row reaches. */
typedef struct {
    hy_value_loss loss;
    double *bases, scale;
    size_t n_columns;
    hy_bins *columns;
    double *gains; /* of each column's splits */
    size_t rounds, bags;
    uint32_t *starts; /* of each tree's splits and leaves; a score's trees are together */
    hy_bin_split *splits;
    hy_boosted_leaf *leaves;
} hy_boost;

static inline size_t hy_trees_of_a_score(const hy_boost *model) {
    return model->rounds * model->bags;
}

/* Sets each split's `next`. */
void hy_link_splits(hy_bin_split *splits, size_t count);

bool hy_fit_boost(hy_run *run, hy_fitted *self, const hy_data *data);
bool hy_predict_boost(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs);
bool hy_score_boost(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores);
bool hy_lower_boost(const hy_fitted *self, hy_formula *f);

extern const hy_contributor hy_boost_contributor;

#endif

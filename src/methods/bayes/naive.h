/* Naive Bayes: each feature has a distribution of its own in each class. */
#ifndef HY_METHODS_BAYES_NAIVE_H
#define HY_METHODS_BAYES_NAIVE_H

#include "methods/bayes/shared.h"

typedef enum { HY_AS_COUNTS, HY_AS_FLAGS, HY_AS_GAUSSIAN, HY_AS_LEVELS } hy_bayes_kind;

enum { HY_OWN_VARIANCE, HY_LARGEST_VARIANCE };

typedef struct {
    double alpha, var_smoothing, binarize;
    hy_map priors;
    int text, numbers, smoothing_base;
} hy_bayes_params;

/* A feature has slots, each with a number for every class:
 *              statistics                            terms
 *   counts     the total                             the log probability of one
 *   flags      the weight off, and that on           their log probabilities
 *   levels     the weight of each                    their log probabilities
 *   Gaussian   the weight, mean and variance         the log of the peak, the mean, and 1 over the
 * deviation */
typedef struct {
    hy_bayes_kind kind;
    uint32_t bag; /* counts in a bag share one multinomial */
    size_t slot;
} hy_bayes_feature;

typedef struct {
    hy_class_priors priors;
    double *statistics;
    /* What follows from those and the schema: */
    size_t classes, n_slots, n_bags;
    hy_bayes_feature *features; /* and one more, for the end of the slots */
    double *terms;
    double *log_priors;
    int only_kind;    /* the hy_bayes_kind of every feature, or -1 */
    double *by_class; /* where that is counts: the terms as [class][feature] */
    double *empty;    /* for each class: the log likelihood of an empty sparse block */
} hy_bayes;

static inline const double *hy_bayes_slots(const hy_bayes *model, const double *values,
                                           size_t feature) {
    return values + model->features[feature].slot * model->classes;
}

static inline size_t hy_bayes_slot_count(const hy_bayes *model, size_t feature) {
    return model->features[feature + 1].slot - model->features[feature].slot;
}

/* Each needs what those before it give. */
bool hy_plan_bayes(hy_run *run, hy_fitted *self);
bool hy_count_for_bayes(hy_run *run, hy_fitted *self, const hy_data *data);
bool hy_derive_bayes_terms(hy_run *run, hy_fitted *self);

/* Adds the log likelihood of a number or level code in each class, times `sign`. */
void hy_add_likelihoods(const hy_fitted *self, size_t feature, double value, double sign,
                        double *sums);

void hy_summarise_bayes(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                        hy_report *report, json_t *object);
bool hy_lower_bayes(const hy_fitted *self, hy_formula *f);
bool hy_sample_bayes(hy_run *run, const hy_fitted *self, int32_t wanted, hy_random *random,
                     hy_arena *arena, int32_t *classes, hy_table *out);

#endif

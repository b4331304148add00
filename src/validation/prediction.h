/* What a model says of some rows. The class of a row is decided once, when this is made, and
 * metrics, reports and tables all read it from here. */
#ifndef HY_VALIDATION_PREDICTION_H
#define HY_VALIDATION_PREDICTION_H

#include "table/training_data.h"

typedef enum {
    HY_VALUES,        /* a number for each row */
    HY_PROBABILITIES, /* of each class */
    HY_SCORES,        /* for each class; they only rank the classes */
    HY_CLUSTERS       /* each row's cluster, from 1 */
} hy_output_kind;

typedef struct {
    hy_output_kind kind;
    size_t rows, width;
    double *outputs; /* [row][width] */
    int32_t *labels; /* the class of each row; NULL unless there are classes */
    bool constant;   /* the arrays have one row, which stands for all */
} hy_prediction;

static inline const double *hy_outputs_at(const hy_prediction *prediction, size_t row) {
    return prediction->outputs + (prediction->constant ? 0 : row * prediction->width);
}

static inline size_t hy_label_at(const hy_prediction *prediction, size_t row) {
    return (size_t)prediction->labels[prediction->constant ? 0 : row];
}

/* Zeroed outputs and labels for `rows` rows. NULL on failure, as for each function below. */
hy_prediction *hy_new_prediction(hy_run *run, hy_arena *arena, hy_output_kind kind, size_t rows,
                                 size_t width);

/* One for rows that have no prediction yet: every output is NaN, and every label HY_MISSING. */
hy_prediction *hy_blank_prediction(hy_run *run, hy_arena *arena, hy_output_kind kind, size_t rows,
                                   size_t width);

/* The baseline, which predicts `prior` (see hy_prior) for every row. */
const hy_prediction *hy_constant_prediction(hy_run *run, hy_arena *arena, const hy_target *target,
                                            const double *prior);

/* The same for these rows, which with exposures is a rate times each, and with costs the cheapest
 * answer. */
const hy_prediction *hy_baseline_prediction(hy_run *run, hy_arena *arena, const hy_target *target,
                                            const double *prior, const hy_data *rows);

/* How probabilities become a class, where that is not simply the most probable. */
typedef struct {
    const double *costs; /* of missing a row of each class; NULL for a threshold */
    size_t positive;     /* which is chosen from a probability of `threshold` up */
    double threshold;
} hy_decision_rule;

/* With a NULL rule it is the most probable class. */
size_t hy_decide(const hy_decision_rule *rule, const double *probabilities, size_t classes);

/* Gives each row the class that the rule chooses. */
void hy_label_by_rule(const hy_decision_rule *rule, hy_prediction *prediction);

/* Gives each row the class with the greatest output. */
void hy_label_most_probable(hy_prediction *prediction);

/* A new prediction of the listed rows. NULL on failure. */
hy_prediction *hy_take_predicted_rows(hy_run *run, hy_arena *arena, const hy_prediction *from,
                                      const uint32_t *rows, size_t count);

/* Copies `count` rows, from `from_row` on, to those from `to_row` on. */
void hy_copy_predicted_rows(hy_prediction *to, size_t to_row, const hy_prediction *from,
                            size_t from_row, size_t count);

/* The prediction with `width` classes, of which it rules out the new ones. It accepts NULL. */
const hy_prediction *hy_widen_prediction(hy_run *run, hy_arena *arena,
                                         const hy_prediction *prediction, size_t width);

/* Turns logarithms of probabilities, up to a constant, into probabilities. Only minus infinity
 * gives 0. */
void hy_softmax(double *values, size_t count);

#endif

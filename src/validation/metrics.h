/* Scoring predictions against the truth. */
#ifndef HY_VALIDATION_METRICS_H
#define HY_VALIDATION_METRICS_H

#include "stats/moments.h"
#include "table/training_data.h"
#include "validation/prediction.h"

#define HY_METRIC_WORDS                                                                            \
    "accuracy|balanced_accuracy|f1|auc|log_loss|precision|recall|average_precision|brier|cost|r2|" \
    "rmse|mae|sse|deviance|pinball"

typedef struct {
    const char *name;
    hy_task_kind task;
    bool higher_is_better;
    const char *title; /* in a sentence */
} hy_metric_info;

extern const hy_metric_info hy_metrics[HY_N_METRICS];

/* NaN where a metric is undefined or is of the other task. A deviance or a pinball loss is found
 * only if it is the data's metric, and a cost only then or if there are costs. */
typedef struct {
    double of[HY_N_METRICS];
} hy_scores;

static inline double hy_log_loss(double probability) {
    return -log(fmax(probability, 1e-15));
}

/* Whether score `a` is strictly better than `b`. Anything beats an undefined one. */
bool hy_is_better(hy_metric metric, double a, double b);

/* Scores rows `begin` to `end` - 1, weighted. */
bool hy_compute_scores(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                       size_t begin, size_t end, hy_scores *scores);

/* Running sums for scoring rows that come in batches: hy_add_to_sums adds to them, and
 * hy_scores_from reads them. */
typedef struct {
    double actual, predicted, correct;
    double area, average_precision; /* of its curves, which are no sums: see hy_sweep_down */
} hy_class_sums;

typedef struct {
    double weight, correct, squared, absolute;
    double loss; /* the log loss, or of a regression its deviance or pinball loss */
    hy_moments values;
    hy_class_sums *classes;
} hy_score_sums;

/* The areas under one class's ROC and precision-recall curves, from its highest score down. */
typedef struct {
    double others, members, area, precisions;
} hy_curve_sweep;

/* Takes in the weights of the rows that share the next score. Ties count half in the ROC curve. */
static inline void hy_sweep_down(hy_curve_sweep *sweep, double others, double members) {
    sweep->area += others * (sweep->members + members / 2);
    sweep->others += others;
    sweep->members += members;
    sweep->precisions += members * sweep->members / (sweep->members + sweep->others);
}

static inline void hy_end_sweep(const hy_curve_sweep *sweep, hy_class_sums *sums) {
    sums->area = sweep->area / (sweep->others * sweep->members);
    sums->average_precision = sweep->precisions / sweep->members;
}

/* One row's loss, if the data's metric is a mean of such losses or rises or falls with one, and
 * otherwise NaN. */
double hy_row_loss(const hy_data *truth, const hy_prediction *predicted, size_t row);

void hy_add_to_sums(const hy_data *truth, const hy_prediction *predicted, size_t begin, size_t end,
                    hy_score_sums *sums);
hy_scores hy_scores_from(const hy_score_sums *sums, const hy_data *truth, bool scores);

/* The weight of each actual class (row) predicted as each class (column). NULL for a regression or
 * for too many classes, too. */
enum { HY_MAX_CLASSES_CONFUSED = 1000 };
double *hy_confusion(hy_run *run, hy_arena *arena, const hy_data *truth,
                     const hy_prediction *predicted);

/* How far two groupings agree beyond chance (Hubert and Arabie), over the rows where the second is
 * not missing. */
bool hy_adjusted_rand_index(hy_run *run, const int32_t *first, size_t n_first,
                            const int32_t *second, size_t n_second, size_t rows, double *index);

/* Adds the task's metrics to `object`. */
void hy_put_scores(hy_run *run, json_t *object, hy_task_kind task, const hy_scores *scores);

#endif

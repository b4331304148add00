/* Scores as tables and figures, for cross-validation and for a test file. */
#ifndef HY_INSPECT_SCORE_REPORT_H
#define HY_INSPECT_SCORE_REPORT_H

#include "selection/evaluate.h"

/* Adds the findings to `object`, and views of them to the report. Those of one model are of
 * `featured`. */
void hy_report_evaluation(hy_run *run, const hy_problem *problem, const hy_evaluation *evaluation,
                          const hy_result *featured, hy_report *report, json_t *object);

/* The parts that `score` shares. The baseline predicts `prior` for every row, unless it has another
 * `name`, and `rows` gains a row for it. */
void hy_put_target(hy_run *run, json_t *object, const hy_target *target);
void hy_report_baseline(hy_run *run, const hy_data *truth, const hy_prediction *prior,
                        const char *name, const hy_scores *scores, json_t *object, json_t *rows);
void hy_report_rough_auc(hy_run *run, hy_report *report, json_t *object);
void hy_view_scores(hy_run *run, const hy_data *truth, hy_report *report, json_t *rows);

/* Of two classes: which is the positive one, and how well one model finds it. */
void hy_view_positive(hy_run *run, const hy_data *truth, const hy_scores *scores, const char *model,
                      hy_report *report, json_t *object);

/* Adds `confusion` to `object`, and with a title a view of it. */
void hy_report_confusion(hy_run *run, const hy_data *truth, const double *cells, const char *title,
                         hy_report *report, json_t *object);

/* ---- score_figures.c ---- */

/* From the rows of the table of scores, whose last is the baseline. */
void hy_view_comparison(hy_run *run, hy_metric metric, const json_t *rows, size_t featured,
                        hy_report *report);

enum { HY_CURVE_STEPS = 300 };

/* The weights of the other class and of the positive one among the rows from each score up. */
typedef struct {
    size_t count;
    double score[HY_CURVE_STEPS + 2], weights[HY_CURVE_STEPS + 2][2];
} hy_top_rows;

/* Fills a zeroed `top`. False unless both classes have rows. */
bool hy_sweep_top_rows(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                       hy_top_rows *top);

/* ROC and calibration curves, or actual values and residuals against predictions. */
void hy_view_predictions(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                         const char *model, hy_report *report);

#endif

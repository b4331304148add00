/* Cross-validation: refits the whole pipeline in each fold and scores what it predicts for the
 * rest. */
#ifndef HY_MODEL_EVALUATE_H
#define HY_MODEL_EVALUATE_H

#include "model/cross_predict.h"
#include "model/problem.h"

/* Rows are in the order of hy_folds.rows throughout. */
typedef struct {
    const hy_spec *spec;
    hy_trial trial;
    hy_scores pooled, *by_fold;
    const double *confusion;
    double standard_error; /* of the metric that ranks, from its spread over the folds */
} hy_result;

typedef struct {
    hy_fold_plan plan;
    hy_folds folds;
    hy_data truth;      /* of the held-out rows */
    hy_result *results; /* best first */
    size_t count;
    size_t units; /* the rows or groups */
    const double *prior;
    hy_scores baseline;
    bool rough_auc;
} hy_evaluation;

bool hy_evaluate(hy_run *run, hy_pool *pool, const hy_problem *problem, hy_evaluation *evaluation);

/* Its steps. The first gives each candidate a result with an empty trial, the second fills one, and
 * the third scores and ranks them all. */
bool hy_plan_evaluation(hy_run *run, hy_pool *pool, const hy_problem *problem,
                        hy_evaluation *evaluation);
bool hy_try_candidate(hy_run *run, hy_pool *pool, const hy_problem *problem, const hy_folds *folds,
                      hy_trial *trial);
bool hy_score_trials(hy_run *run, hy_pool *pool, const hy_problem *problem,
                     hy_evaluation *evaluation);

/* Sets the standard errors of results that have their scores, and puts the best first. */
void hy_rank_results(hy_evaluation *evaluation);

/* What hy_cv does once it has the evaluation, and without one all of it. */
bool hy_conclude_cv(hy_run *run, const hy_problem *problem, const hy_evaluation *evaluation,
                    hy_report *report, hy_table **predictions);
bool hy_cross_validate(hy_run *run, const hy_table *table, hy_options options, hy_report *report,
                       hy_table **predictions);

/* The result to fit: the best of the models that the user named, or of the standard set the
 * simplest within one standard error of the best. `why` is a sentence, or NULL if there was no
 * choice. */
const hy_result *hy_choose_result(hy_run *run, hy_pool *pool, const hy_problem *problem,
                                  const hy_evaluation *evaluation, const char **why);

/* Adds the findings to `object`, and views of them to the report. Those of one model are of
 * `featured`. */
void hy_report_evaluation(hy_run *run, const hy_problem *problem, const hy_evaluation *evaluation,
                          const hy_result *featured, hy_report *report, json_t *object);

/* A new table with each of the input's rows once for each repeat. */
bool hy_held_out_predictions(hy_run *run, const hy_problem *problem,
                             const hy_evaluation *evaluation, const hy_result *result,
                             hy_table **table);

/* The parts that `score` shares. The baseline predicts `prior` for every row, and `rows` gains a
 * row for it. */
void hy_put_target(hy_run *run, json_t *object, const hy_target *target);
void hy_report_baseline(hy_run *run, const hy_data *truth, const double *prior,
                        const hy_scores *scores, json_t *object, json_t *rows);
void hy_report_rough_auc(hy_run *run, hy_report *report, json_t *object);
void hy_view_scores(hy_run *run, const hy_data *truth, hy_report *report, json_t *object,
                    json_t *rows);

/* Adds `confusion` to `object`, and with a title a view of it. */
void hy_report_confusion(hy_run *run, const hy_data *truth, const double *cells, const char *title,
                         hy_report *report, json_t *object);

/* ---- score_figures.c ---- */

/* From the rows of the table of scores, whose last is the baseline. */
void hy_view_comparison(hy_run *run, hy_metric metric, const json_t *rows, size_t featured,
                        hy_report *report);

/* ROC and calibration curves, or actual values and residuals against predictions. */
void hy_view_predictions(hy_run *run, const hy_data *truth, hy_predicted predicted,
                         const char *model, hy_report *report);

#endif

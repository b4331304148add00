/* The `bayes` classifier. */
#include "methods/bayes/naive.h"

#include <string.h>

#include "core/parallel.h"
#include "estimator/reasons.h"
#include "estimator/streaming.h"
#include "table/numbers.h"
#include "validation/metrics.h"

#define PARAM(field, kind) HY_PARAM(hy_bayes_params, field, kind)
static const hy_param params[] = {
    {PARAM(alpha, HY_REAL), "1", .max = 1e100,
     .help = "What is added to every count of a level or word"},
    HY_PRIORS_PARAM(hy_bayes_params),
    {PARAM(text, HY_CHOICE), "multinomial", "multinomial|bernoulli",
     .help = "Whether a word counts each time that it comes, or by being there or not"},
    {PARAM(numbers, HY_CHOICE), "gaussian", "multinomial|bernoulli|gaussian",
     .help = "Whether other numbers are counts, flags or measurements"},
    {PARAM(var_smoothing, HY_REAL), "1e-9", .max = 1e100,
     .help = "The share of a variance that is added to each column's in each class"},
    {PARAM(smoothing_base, HY_CHOICE), "own", "own|largest",
     .help = "Whether that variance is the column's own, or the largest of any"},
    {PARAM(binarize, HY_REAL), "0", .min = -1e300, .max = 1e300, .help = "A flag is on above this"},
    {0},
};

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    hy_bayes *model = self->state;
    return hy_learn_priors(run, self->arena, data->stand_in ? &data->stand_in->by_class : data,
                           &((const hy_bayes_params *)self->params)->priors, &model->priors) &&
           hy_plan_bayes(run, self) && hy_count_for_bayes(run, self, data) &&
           hy_derive_bayes_terms(run, self);
}

static double threshold(const void *chosen) {
    return ((const hy_bayes_params *)chosen)->binarize;
}

static void add_sparse_likelihoods(const hy_fitted *self, const hy_table *x, size_t row,
                                   double *scores) {
    const hy_bayes *model = self->state;
    const hy_sparse *block = &x->sparse;
    size_t dense = x->columns.count, classes = model->classes;
    double binarize = threshold(self->params);
    int64_t begin = block->starts[row], end = block->starts[row + 1];
    for (size_t k = 0; model->only_kind == HY_AS_COUNTS && k < classes; k++) {
        double sum = 0;
        for (int64_t at = begin; at < end; at++)
            sum += block->values[at] *
                   model->terms[(dense + (size_t)block->indices[at]) * classes + k];
        scores[k] += sum;
    }
    for (size_t k = 0; model->only_kind == HY_AS_FLAGS && k < classes; k++) {
        double sum = 0;
        for (int64_t at = begin; at < end; at++) {
            const double *terms =
                model->terms + 2 * (dense + (size_t)block->indices[at]) * classes + k;
            sum +=
                terms[(block->values[at] > binarize) * classes] - terms[(0 > binarize) * classes];
        }
        scores[k] += sum;
    }
    for (int64_t at = begin;
         model->only_kind != HY_AS_COUNTS && model->only_kind != HY_AS_FLAGS && at < end; at++) {
        size_t feature = dense + (size_t)block->indices[at];
        if (model->features[feature].kind != HY_AS_COUNTS)
            hy_add_likelihoods(self, feature, 0, -1, scores);
        hy_add_likelihoods(self, feature, block->values[at], 1, scores);
    }
}

/* The log of the prior times the likelihood, up to a constant. `counts` is NULL, or has the rows of
 * a model with `by_class`. */
static bool score_row(hy_run *run, const hy_fitted *self, const hy_table *x,
                      const hy_design *counts, size_t row, double *scores) {
    HY_SCRATCH(scratch);
    const hy_bayes *model = self->state;
    size_t dense = x->columns.count;
    for (size_t k = 0; counts && k < model->classes; k++)
        scores[k] =
            counts->kernels->dot(hy_row(&counts->x, row), model->by_class + k * dense, dense);
    if (!counts || isnan(*scores)) {
        memcpy(scores, model->empty, model->classes * sizeof *scores);
        if (x->sparse.width)
            add_sparse_likelihoods(self, x, row, scores);
        for (size_t j = 0; j < dense; j++)
            if (!isnan(hy_value_at(&x->columns.items[j], row)))
                hy_add_likelihoods(self, j, hy_value_at(&x->columns.items[j], row), 1, scores);
    }
    for (size_t k = 0; k < model->classes; k++)
        scores[k] = model->priors.shares[k] > 0 && !isnan(scores[k])
                        ? scores[k] + model->log_priors[k]
                        : -INFINITY;
    HY_REQUIRE(isfinite(scores[hy_argmax(scores, model->classes)]), run, HY_BAD_DATA,
               "%s: the values are too far from those of every class to compare",
               hy_row_place(run, &scratch, x, row));
    return true;
}

enum { ROWS_AT_ONCE = 256 };

typedef struct {
    const hy_fitted *self;
    const hy_table *x;
    double *outputs;
    const hy_design *counts;
} predicting;

static bool predict_rows(hy_run *run, void *job, size_t task, size_t worker) {
    const predicting *p = job;
    size_t classes = p->self->target->labels.count;
    for (size_t row = task * ROWS_AT_ONCE; row < HY_MIN((task + 1) * ROWS_AT_ONCE, p->x->rows);
         row++) {
        HY_TRY(score_row(run, p->self, p->x, p->counts, row, p->outputs + row * classes));
        hy_softmax(p->outputs + row * classes, classes);
    }
    return true;
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    HY_SCRATCH(scratch);
    hy_design counts = {hy_best_kernels()};
    bool as_matrix = ((const hy_bayes *)self->state)->by_class;
    return (!as_matrix || hy_matrix_of(run, &scratch, x, false, &counts.x)) &&
           hy_parallel(run, NULL, hy_blocks(x->rows, ROWS_AT_ONCE), predict_rows,
                       &(predicting){self, x, outputs, as_matrix ? &counts : NULL});
}

static double log_ratio(const hy_fitted *self, size_t feature, double value, const size_t best[2],
                        double *spare) {
    spare[best[0]] = spare[best[1]] = 0;
    hy_add_likelihoods(self, feature, value, 1, spare);
    return spare[best[0]] - spare[best[1]];
}

static bool explain(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                    json_t *cases) {
    HY_SCRATCH(scratch);
    const hy_bayes *model = self->state;
    const hy_sparse *block = &x->sparse;
    size_t dense = x->columns.count, best[2];
    double *scores = HY_NEW(run, &scratch, double, model->classes);
    hy_reasons sums;
    HY_TRY(scores && hy_start_reasons(
                         run, &scratch, self->inputs, x->rows,
                         &(hy_matrix){1, x->rows * dense +
                                             (block->width ? (size_t)block->starts[x->rows] : 0)},
                         &sums));
    for (size_t row = 0; row < x->rows; row++) {
        json_t *entry = json_array_get(cases, row);
        HY_TRY(hy_keep_going(run) && score_row(run, self, x, NULL, row, scores));
        hy_best_two(scores, model->priors.shares, model->classes, (size_t)labels[row], best);
        double absent = model->empty[best[0]] - model->empty[best[1]];
        for (size_t j = 0; j < dense; j++)
            if (!isnan(hy_value_at(&x->columns.items[j], row)))
                hy_add_reason(
                    &sums, j,
                    log_ratio(self, j, hy_value_at(&x->columns.items[j], row), best, scores));
        for (int64_t k = block->width ? block->starts[row] : 0;
             block->width && k < block->starts[row + 1]; k++) {
            hy_add_reason(
                &sums, dense + (size_t)block->indices[k],
                log_ratio(self, dense + (size_t)block->indices[k], block->values[k], best, scores));
            absent -= log_ratio(self, dense + (size_t)block->indices[k], 0, best, scores);
        }
        hy_put_reasons(run, &sums, 0, entry);
        if (absent != 0) {
            json_t *reason = hy_put_object(run, json_object_get(entry, "reasons"), NULL);
            hy_put_string(run, reason, "text",
                          block->n_runs ? "the words that it lacks" : "its zeros");
            hy_put_number(run, reason, "amount", absent);
        }
        hy_put_odds(run, self->target, model->priors.shares, best, entry);
    }
    return hy_ok(run);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_bayes *model = self->state;
    HY_TRY(hy_archive_check(archive, hy_feature_count(self->inputs) <= archive->file_size,
                            "statistics") &&
           (!archive->loading || hy_plan_bayes(archive->run, self)) &&
           hy_archive_priors(archive, model->classes, &model->priors) &&
           hy_archive_finite(archive, "statistics", &model->statistics,
                             model->n_slots * model->classes));
    return !archive->loading || hy_derive_bayes_terms(archive->run, self);
}

/* The score of two classes is the log odds. That of each of more is its log probability, up to a
 * constant, which is taken to centre each column's log likelihoods. */
static void add_as_scores(const hy_bayes *model, const double *logs, double *scores) {
    double mean = 0, possible = 0;
    for (size_t k = 0; k < model->classes; k++)
        if (model->priors.shares[k] > 0)
            mean += (logs[k] - mean) / ++possible;
    for (size_t k = 0; k < model->classes; k++)
        if (model->classes == 2)
            scores[0] += k ? logs[k] : -logs[k];
        else
            scores[k] += model->priors.shares[k] > 0 ? logs[k] - mean : 0;
}

static bool list_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                        hy_score_list *scores) {
    const double *shares = ((const hy_bayes *)self->state)->priors.shares;
    HY_TRY(hy_list_usual_scores(run, arena, self, scores));
    for (size_t k = 0; k < scores->names.count; k++)
        scores->bases[k] = log(self->target->labels.count == 2 ? shares[1] / shares[0] : shares[k]);
    return true;
}

static void contribute_row(const void *job, const hy_contribution_array *array, size_t row,
                           double *amounts, double *spare) {
    const hy_fitted_rows *rows = job;
    const hy_bayes *model = rows->self->state;
    const hy_table *x = rows->x;
    for (size_t j = 0; j < hy_feature_count(x); j++) {
        double value = j < x->columns.count ? hy_value_at(&x->columns.items[j], row)
                                            : hy_feature_at(x, row, j);
        if (isnan(value))
            continue;
        hy_add_likelihoods(rows->self, j, value, 1,
                           memset(spare, 0, model->classes * sizeof *spare));
        add_as_scores(model, spare, hy_amounts_of(array, amounts, j));
    }
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    return hy_fill_contributions(run, array, x->rows, self->target->labels.count, contribute_row,
                                 &(hy_fitted_rows){self, x});
}

static const hy_contributor contributor = {list_scores, contribute};

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION,
    .predict = predict,
    .explain = explain,
    .sample = hy_sample_bayes,
    .contributor = &contributor,
};

const hy_method hy_bayes_method = {
    .name = "bayes",
    .title = "naive Bayes model",
    .purpose = "Multiplies the evidence of each column and word, as if they were independent",
    .details = "Naive Bayes, over Gaussian numbers, categories and words at once. A missing or "
               "unseen value gives no evidence. Columns that repeat each other make its "
               "probabilities too sure. sample draws rows from it.",
    .params = params,
    .params_size = sizeof(hy_bayes_params),
    .state_size = sizeof(hy_bayes),
    .finds_infinity = true,
    .fit = fit,
    .streaming = &(const hy_streaming){HY_READS_TALLIES, .threshold = threshold},
    .archive = archive_state,
    .lower = hy_lower_bayes,
    .summarise = hy_summarise_bayes,
    .predictor = &predictor,
};

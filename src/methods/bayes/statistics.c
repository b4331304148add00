/* What naive Bayes learns from the rows: weighted counts for levels, flags and words, and
 * Gaussian moments for numbers, merged by Chan's formula. The smoothed distributions follow from
 * those. */
#include <string.h>

#include "core/parallel.h"
#include "estimator/stand_in.h"
#include "methods/bayes/naive.h"
#include "table/numbers.h"

bool hy_plan_bayes(hy_run *run, hy_fitted *self) {
    const hy_bayes_params *chosen = self->params;
    const hy_table *inputs = self->inputs;
    hy_bayes *model = self->state;
    size_t features = hy_feature_count(inputs);
    model->classes = self->target->labels.count;
    model->n_bags = inputs->sparse.n_runs + 1;
    HY_TRY(model->features = HY_NEW(run, self->arena, hy_bayes_feature, features + 1));
    for (size_t j = 0; j < features; j++) {
        const hy_column *column =
            j < inputs->columns.count ? &inputs->columns.items[j] : &(hy_column){0};
        const hy_word_run *words = hy_word_run_of(inputs, j);
        hy_bayes_kind kind = hy_has_levels(column) ? HY_AS_LEVELS
                             : column->indicator
                                 ? HY_AS_FLAGS
                                 : (hy_bayes_kind)(words ? chosen->text : chosen->numbers);
        model->features[j] = (hy_bayes_feature){
            kind, words ? (uint32_t)(words - inputs->sparse.runs) + 1 : 0, model->n_slots};
        model->n_slots += kind == HY_AS_LEVELS     ? column->levels.count
                          : kind == HY_AS_GAUSSIAN ? 3
                          : kind == HY_AS_FLAGS    ? 2
                                                   : 1;
    }
    model->features[features].slot = model->n_slots;
    model->only_kind = (int)model->features->kind;
    for (size_t j = 1; j < features; j++)
        model->only_kind = model->features[j].kind == model->features->kind ? model->only_kind : -1;
    return true;
}

/* Takes a group of rows into a weight, mean and variance that lie `step` apart. */
static void merge_moments(double *moments, size_t step, double weight, double mean,
                          double variance) {
    double share = weight / (moments[0] += weight), apart = mean - moments[step];
    moments[step] += share * apart;
    moments[2 * step] =
        (1 - share) * (moments[2 * step] + share * apart * apart) + share * variance;
}

static bool refuse_negative(hy_run *run, const hy_fitted *self, size_t feature) {
    HY_SCRATCH(scratch);
    return HY_FAIL(run, HY_BAD_DATA, "Negative values in data: bayes takes '%.80s' as counts",
                   hy_feature_name(run, &scratch, self->inputs, feature));
}

static bool count_value(hy_run *run, const hy_fitted *self, size_t feature, size_t k, double weight,
                        double value) {
    const hy_bayes *model = self->state;
    hy_bayes_kind kind = model->features[feature].kind;
    double *slots = (double *)hy_bayes_slots(model, model->statistics, feature) + k;
    if (kind == HY_AS_COUNTS && value < 0)
        return refuse_negative(run, self, feature);
    if (kind == HY_AS_GAUSSIAN)
        merge_moments(slots, model->classes, weight, value, 0);
    else if (kind == HY_AS_COUNTS)
        *slots += weight * value;
    else
        slots[(kind == HY_AS_LEVELS ? (size_t)value
                                    : value > ((const hy_bayes_params *)self->params)->binarize) *
              model->classes] += weight;
    return true;
}

typedef struct {
    const hy_fitted *self;
    const hy_data *data;
} counting;

enum { COLUMNS_AT_ONCE = 16 };

static bool count_columns(hy_run *run, void *job, size_t task, size_t worker) {
    const counting *c = job;
    const hy_table *x = c->data->x;
    for (size_t row = 0; row < x->rows; row++) {
        for (size_t j = task * COLUMNS_AT_ONCE;
             j < HY_MIN((task + 1) * COLUMNS_AT_ONCE, x->columns.count); j++) {
            double value = hy_value_at(&x->columns.items[j], row);
            HY_TRY(isnan(value) || count_value(run, c->self, j, (size_t)c->data->classes[row],
                                               hy_weight_at(c->data, row), value));
        }
    }
    return true;
}

/* Counts or measurements with none missing are summed a class at a time, as whole rows. */
static bool count_matrix(hy_run *run, const hy_fitted *self, const hy_data *data,
                         const hy_matrix *x) {
    HY_SCRATCH(scratch);
    const hy_bayes *model = self->state;
    size_t classes = model->classes, *ends = HY_NEW(run, &scratch, size_t, classes + 1);
    uint32_t *rows = HY_NEW(run, &scratch, uint32_t, x->rows);
    double *weights = HY_NEW(run, &scratch, double, x->rows),
           *sums = HY_NEW(run, &scratch, double, 2 * x->columns);
    hy_design design = hy_design_of(*x, HY_NEW(run, &scratch, double, x->columns));
    HY_TRY(hy_ok(run));
    for (size_t row = 0; row < x->rows; row++)
        ends[data->classes[row] + 1]++;
    for (size_t k = 1; k < classes; k++)
        ends[k] += ends[k - 1];
    for (uint32_t row = 0; row < x->rows; row++) {
        weights[ends[data->classes[row]]] = hy_weight_at(data, row);
        rows[ends[data->classes[row]]++] = row;
    }
    bool counts = model->only_kind == HY_AS_COUNTS;
    for (size_t k = 0, begin = 0; k < classes; begin = ends[k++]) {
        design.rows = rows + begin;
        if (!(design.count = ends[k] - begin))
            continue;
        HY_TRY(counts ? hy_sum_rows(run, &design, weights + begin, 1, sums, 0)
                      : hy_column_moments(run, &design, weights + begin, sums, sums + x->columns));
        for (size_t j = 0; j < x->columns; j++) {
            double *slots = (double *)hy_bayes_slots(model, model->statistics, j) + k;
            if (counts)
                *slots = sums[j];
            else
                merge_moments(slots, classes, model->priors.weights[k], sums[j],
                              sums[x->columns + j]);
        }
    }
    return true;
}

static bool is_plain(const hy_bayes *model, const hy_matrix *x) {
    const hy_kernels *kernels = hy_best_kernels();
    double low = model->only_kind == HY_AS_COUNTS ? 0 : -1e100;
    for (size_t row = 0; row < x->rows; row++) {
        hy_matrix one = hy_row_range(x, row, 1);
        const double *values = one.values + (one.starts ? *one.starts : 0);
        HY_TRY(isfinite(kernels->dot(values, values, hy_stored_cells(&one))) &&
               !kernels->any_beyond(values, hy_stored_cells(&one), low, 1e100));
    }
    return true;
}

static bool count_rows(hy_run *run, const hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const hy_bayes *model = self->state;
    hy_matrix x;
    if ((model->only_kind == HY_AS_COUNTS && !(data->x->sparse.width && data->x->columns.count)) ||
        (model->only_kind == HY_AS_GAUSSIAN && !data->x->sparse.width)) {
        HY_TRY(hy_matrix_of(run, &scratch, data->x, false, &x));
        if (is_plain(model, &x))
            return count_matrix(run, self, data, &x);
    }
    HY_TRY(hy_check_finite(run, data->x));
    const hy_sparse *block = &data->x->sparse;
    size_t dense = data->x->columns.count;
    HY_TRY(hy_parallel(run, NULL, hy_blocks(dense, COLUMNS_AT_ONCE), count_columns,
                       &(counting){self, data}));
    for (size_t row = 0; block->width && row < data->x->rows; row++)
        for (int64_t k = block->starts[row]; k < block->starts[row + 1]; k++)
            HY_TRY(count_value(run, self, dense + (size_t)block->indices[k],
                               (size_t)data->classes[row], hy_weight_at(data, row),
                               block->values[k]));
    return true;
}

static bool count_tally(hy_run *run, const hy_fitted *self, size_t feature, const hy_tally *tally) {
    const hy_bayes *model = self->state;
    hy_bayes_kind kind = model->features[feature].kind;
    hy_moments values = tally->values;
    double *slots = (double *)hy_bayes_slots(model, model->statistics, feature) + tally->group;
    if (kind == HY_AS_COUNTS && tally->negatives > 0)
        return refuse_negative(run, self, feature);
    if (kind == HY_AS_GAUSSIAN) {
        merge_moments(slots, model->classes, values.weight, hy_mean_from(values, 0),
                      values.squares / values.weight);
    } else if (kind == HY_AS_COUNTS) {
        *slots += values.weight * values.origin + values.sum;
    } else {
        slots[0] += fmax(values.weight - tally->on, 0);
        slots[model->classes] += tally->on;
    }
    return true;
}

/* The terms that the vocabulary has kept. */
static bool count_terms(hy_run *run, const hy_fitted *self, const hy_marginal *marginal,
                        const hy_word_run *words) {
    HY_SCRATCH(scratch);
    const hy_table *inputs = self->inputs;
    size_t *features =
        HY_NEW(run, &scratch, size_t, hy_dictionary_size(&marginal->items)); /* from 1 */
    HY_TRY(features);
    for (size_t j = words->begin; j < words->end; j++) {
        const char *term = inputs->sparse.names.items[j] + words->prefix;
        int32_t item = hy_dictionary_find(&marginal->items, term, strlen(term));
        if (item >= 0)
            features[item] = inputs->columns.count + j + 1;
    }
    for (size_t i = 0; i < marginal->tallies.count; i++) {
        const hy_tally *tally = &marginal->tallies.items[i];
        HY_TRY(!features[tally->item] || count_tally(run, self, features[tally->item] - 1, tally));
    }
    return true;
}

static bool count_stats(hy_run *run, const hy_fitted *self, const hy_data *data) {
    const hy_table *x = data->x;
    const hy_sufficient_stats *stats = data->stand_in->stats;
    for (size_t j = 0; j <= x->columns.count; j++) {
        const hy_column *column = j < x->columns.count ? &x->columns.items[j] : NULL;
        const hy_marginal *marginal =
            column ? hy_marginal_named(data, column->name) : hy_block_marginal(stats);
        for (size_t i = 0; i < marginal->tallies.count; i++) {
            const hy_tally *tally = &marginal->tallies.items[i];
            HY_TRY(
                column && hy_has_levels(column)
                    ? count_value(run, self, j, tally->group, tally->on, column->codes[tally->item])
                    : count_tally(run, self, j + tally->item, tally));
        }
    }
    for (size_t i = 0; i < x->sparse.n_runs; i++) {
        const hy_word_run *words = &x->sparse.runs[i];
        HY_TRY(words->begin < stats->block.width || words->begin == words->end ||
               count_terms(run, self, hy_marginal_named(data, words->column), words));
    }
    return true;
}

/* A class whose values happen to be all alike would get a spike, whose height or tail then
 * outweighs all other columns. It takes the pooled variance within the classes instead. */
static void widen_spikes(double *moments, size_t classes) {
    double *variances = moments + 2 * classes, weight = 0, pooled = 0;
    for (size_t k = 0; k < classes; k++) {
        weight += moments[k];
        pooled += moments[k] > 0 ? (variances[k] - pooled) * (moments[k] / weight) : 0;
    }
    for (size_t k = 0; k < classes; k++)
        if (moments[k] > 0 && variances[k] <= 1e-12 * pooled)
            variances[k] = pooled;
}

bool hy_count_for_bayes(hy_run *run, hy_fitted *self, const hy_data *data) {
    hy_bayes *model = self->state;
    const hy_sparse *block = &data->x->sparse;
    size_t dense = data->x->columns.count, classes = model->classes;
    HY_TRY((model->statistics =
                hy_allocate(run, self->arena, model->n_slots, classes * sizeof(double))) &&
           (data->stand_in ? count_stats : count_rows)(run, self, data));
    /* The rest of each class's weight is zeros. */
    for (size_t j = dense; j < dense + block->width; j++) {
        const double *slots = hy_bayes_slots(model, model->statistics, j);
        for (size_t k = 0; model->features[j].kind != HY_AS_COUNTS && k < classes; k++) {
            double rest = model->priors.weights[k] - slots[k] -
                          (model->features[j].kind == HY_AS_FLAGS ? slots[classes + k] : 0);
            HY_TRY(rest <= 0 || count_value(run, self, j, k, rest, 0));
        }
    }
    for (size_t j = 0; j < dense + block->width; j++)
        if (model->features[j].kind == HY_AS_GAUSSIAN)
            widen_spikes((double *)hy_bayes_slots(model, model->statistics, j), classes);
    for (size_t i = 0; i < model->n_slots * classes; i++)
        HY_REQUIRE(isfinite(model->statistics[i]), run, HY_BAD_DATA,
                   "bayes: the values are too large; scale them");
    return true;
}

static void pool_moments(const double *moments, size_t classes, double all[3]) {
    for (size_t k = 0; k < classes; k++)
        if (moments[k] > 0)
            merge_moments(all, 1, moments[k], moments[classes + k], moments[2 * classes + k]);
}

/* A class with no values takes those of all. A constant feature says nothing, and keeps terms of 0.
 */
static void derive_gaussian(const double *moments, size_t classes, double smoothing,
                            double least_base, double *terms) {
    double all[3] = {0};
    pool_moments(moments, classes, all);
    for (size_t k = 0; k < classes; k++) {
        double variance = (moments[k] > 0 ? moments[2 * classes + k] : all[2]) +
                          fmax(smoothing, 1e-30) * fmax(all[2], least_base);
        terms[classes + k] = moments[k] > 0 ? moments[classes + k] : all[1];
        terms[2 * classes + k] = all[2] > 1e-270 ? 1 / sqrt(variance) : 0;
        terms[k] = all[2] > 1e-270 ? -log(variance / all[2]) / 2 : 0;
    }
}

bool hy_derive_bayes_terms(hy_run *run, hy_fitted *self) {
    HY_SCRATCH(scratch);
    const hy_bayes_params *chosen = self->params;
    hy_bayes *model = self->state;
    size_t classes = model->classes, features = hy_feature_count(self->inputs);
    double *bags = hy_allocate(run, &scratch, model->n_bags, classes * sizeof *bags),
           *sizes = HY_NEW(run, &scratch, double, model->n_bags);
    model->terms = hy_allocate(run, self->arena, model->n_slots, classes * sizeof(double));
    HY_TRY((model->empty = HY_NEW(run, self->arena, double, classes)) && hy_ok(run));
    double largest = 0;
    for (size_t j = 0; j < features; j++) {
        double all[3] = {0};
        if (chosen->smoothing_base == HY_LARGEST_VARIANCE &&
            model->features[j].kind == HY_AS_GAUSSIAN)
            pool_moments(hy_bayes_slots(model, model->statistics, j), classes, all);
        largest = fmax(largest, all[2]);
        sizes[model->features[j].bag] += model->features[j].kind == HY_AS_COUNTS;
        for (size_t k = 0; model->features[j].kind == HY_AS_COUNTS && k < classes; k++)
            bags[model->features[j].bag * classes + k] +=
                hy_bayes_slots(model, model->statistics, j)[k];
    }
    for (size_t j = 0; j < features; j++) {
        hy_bayes_feature own = model->features[j];
        const double *statistics = hy_bayes_slots(model, model->statistics, j);
        double *terms = model->terms + own.slot * classes;
        size_t slots = hy_bayes_slot_count(model, j);
        if (own.kind == HY_AS_GAUSSIAN)
            derive_gaussian(statistics, classes, chosen->var_smoothing, largest, terms);
        for (size_t k = 0; own.kind != HY_AS_GAUSSIAN && k < classes; k++) {
            double total = own.kind == HY_AS_COUNTS ? bags[own.bag * classes + k] : 0,
                   outcomes = own.kind == HY_AS_COUNTS ? sizes[own.bag] : (double)slots;
            for (size_t i = 0; own.kind != HY_AS_COUNTS && i < slots; i++)
                total += statistics[i * classes + k];
            total += chosen->alpha * outcomes;
            for (size_t i = 0; i < slots; i++)
                terms[i * classes + k] = hy_log_probability(
                    total > 0 ? (statistics[i * classes + k] + chosen->alpha) / total
                              : 1 / outcomes);
        }
        if (j >= self->inputs->columns.count)
            hy_add_likelihoods(self, j, 0, 1, model->empty);
    }
    model->log_priors = HY_NEW(run, self->arena, double, classes);
    for (size_t k = 0; model->log_priors && k < classes; k++)
        model->log_priors[k] = log(model->priors.shares[k]);
    if (model->only_kind == HY_AS_COUNTS && !self->inputs->sparse.width)
        model->by_class = hy_allocate(run, self->arena, classes, features * sizeof(double));
    for (size_t at = 0; model->by_class && at < classes * features; at++)
        model->by_class[at % classes * features + at / classes] = model->terms[at];
    return hy_ok(run);
}

void hy_add_likelihoods(const hy_fitted *self, size_t feature, double value, double sign,
                        double *sums) {
    const hy_bayes *model = self->state;
    size_t classes = model->classes;
    hy_bayes_kind kind = model->features[feature].kind;
    const double *terms = hy_bayes_slots(model, model->terms, feature);
    if (kind == HY_AS_GAUSSIAN) {
        for (size_t k = 0; k < classes; k++) {
            double score = terms[2 * classes + k] > 0
                               ? (value - terms[classes + k]) * terms[2 * classes + k]
                               : 0;
            sums[k] += sign * (terms[k] - score * score / 2);
        }
        return;
    }
    terms += (kind == HY_AS_COUNTS   ? 0
              : kind == HY_AS_LEVELS ? (size_t)value
                                     : value > ((const hy_bayes_params *)self->params)->binarize) *
             classes;
    for (size_t k = 0; k < classes; k++)
        sums[k] += sign * (kind == HY_AS_COUNTS ? value : 1) * terms[k];
}

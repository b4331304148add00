#include "table/training_data.h"

#include <string.h>

#include "core/names.h"
#include "core/sort.h"

const char *const hy_task_names[3] = {"none", "classification", "regression"};

static void *gather(hy_run *run, hy_arena *arena, const void *source, size_t size,
                    const uint32_t *rows, size_t count) {
    char *gathered = source ? hy_allocate(run, arena, count, size) : NULL;
    for (size_t i = 0; gathered && i < count; i++)
        memcpy(gathered + i * size, (const char *)source + rows[i] * size, size);
    return gathered;
}

bool hy_take_data(hy_run *run, hy_arena *arena, const hy_data *data, const uint32_t *rows,
                  size_t count, bool with_x, hy_data *taken) {
    hy_data result = *data;
    result.x = hy_take_rows(run, arena, with_x ? data->x : &(hy_table){0}, rows, count);
    result.classes = gather(run, arena, data->classes, sizeof *data->classes, rows, count);
    result.values = gather(run, arena, data->values, sizeof *data->values, rows, count);
    result.weights = gather(run, arena, data->weights, sizeof *data->weights, rows, count);
    result.exposures = gather(run, arena, data->exposures, sizeof *data->exposures, rows, count);
    result.policy.units = gather(run, arena, data->policy.units, sizeof(int32_t), rows, count);
    result.source_rows =
        gather(run, arena, data->source_rows, sizeof *data->source_rows, rows, count);
    hy_outcomes *joint = data->n_joint ? HY_NEW(run, arena, hy_outcomes, data->n_joint) : NULL;
    for (size_t k = 0; joint && k < data->n_joint; k++) {
        hy_outcomes own = data->joint[k];
        joint[k] = (hy_outcomes){gather(run, arena, own.classes, sizeof *own.classes, rows, count),
                                 gather(run, arena, own.values, sizeof *own.values, rows, count),
                                 own.width};
    }
    result.joint = joint;
    *taken = result;
    return hy_ok(run);
}

double *hy_prior(hy_run *run, hy_arena *arena, const hy_data *data) {
    size_t width = hy_output_width(&data->target);
    double *prior = HY_NEW(run, arena, double, width), total = 0;
    if (!prior)
        return NULL;
    double origin = data->values ? data->values[0] : 0;
    for (size_t row = 0; row < data->x->rows; row++) {
        double weight = hy_weight_at(data, row);
        total += weight;
        if (data->values)
            prior[0] += weight * (data->values[row] - origin);
        else if (data->classes)
            prior[data->classes[row]] += weight;
    }
    for (size_t k = 0; k < width; k++)
        prior[k] = origin + prior[k] / total;
    return prior;
}

static bool named_factors(hy_run *run, const hy_data *data, const hy_map *class_weight,
                          double *factors) {
    hy_strings labels = data->target.labels;
    for (size_t k = 0; k < labels.count; k++)
        factors[k] = 1;
    for (size_t i = 0, k; i < class_weight->labels.count; i++) {
        HY_TRY(hy_look_up(run, "class", labels, class_weight->labels.items[i], &k));
        factors[k] = class_weight->values[i];
        HY_REQUIRE(hy_is_weight(factors[k]), run, HY_BAD_USAGE,
                   "a class weight is " HY_WEIGHT_RANGE);
    }
    return true;
}

bool hy_weigh_classes(hy_run *run, hy_arena *arena, const hy_data *data, const hy_map *class_weight,
                      const double **weights) {
    HY_SCRATCH(scratch);
    *weights = data->weights;
    if (class_weight->word == HY_EQUAL_CLASSES)
        return true;
    HY_REQUIRE(data->classes, run, HY_BAD_USAGE,
               "class_weight needs classes, and this is a regression");
    double *factors = hy_prior(run, &scratch, data), present = 0, total = 0;
    double *product = HY_NEW(run, arena, double, data->x->rows);
    HY_TRY(factors && product);
    if (class_weight->word == HY_BALANCED_CLASSES) {
        for (size_t k = 0; k < data->target.labels.count; k++)
            present += factors[k] > 0;
        for (size_t k = 0; k < data->target.labels.count; k++)
            factors[k] = factors[k] > 0 ? 1 / (present * factors[k]) : 0;
    } else {
        HY_TRY(named_factors(run, data, class_weight, factors));
    }
    for (size_t row = 0; row < data->x->rows; row++)
        total += product[row] = hy_weight_at(data, row) * factors[data->classes[row]];
    HY_REQUIRE(total > 0, run, HY_BAD_USAGE, "class_weight gives every row a weight of zero");
    *weights = product;
    return true;
}

bool hy_are_counts(const hy_column *column, const uint32_t *rows, size_t count) {
    enum { FEW = 12, MIN_DISTINCT = 4 };
    double tally[FEW] = {0}, greatest = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        double value = hy_number_at(column, rows ? rows[i] : i);
        HY_TRY(value >= 0 && value == rint(value) && isfinite(value));
        tally[(size_t)fmin(value, FEW - 1)]++;
        greatest = fmax(greatest, value);
        sum += value;
    }
    HY_TRY(tally[0] > 0 && greatest >= MIN_DISTINCT - 1 && sum / (double)count < 0.4 * greatest);
    if (greatest >= FEW)
        return true;
    size_t mode = hy_argmax(tally, FEW), last = (size_t)greatest;
    /* Neighbours may go the wrong way by two standard errors. */
    for (size_t k = 0; k < last; k++)
        HY_TRY((k < mode ? 1 : -1) * (tally[k] - tally[k + 1]) <=
               2 * sqrt(tally[k] + tally[k + 1]));
    return tally[1] > 0 && tally[2] > 0 && tally[last] <= fmax(tally[mode] / 10, 1);
}

bool hy_target_quantile(hy_run *run, const hy_data *data, double share, double *quantile) {
    HY_SCRATCH(scratch);
    size_t rows = data->x->rows, at = 0;
    const hy_ranked *order = hy_rank_new(run, &scratch, data->values, rows);
    HY_TRY(order);
    double wanted = 0;
    for (size_t row = 0; row < rows; row++)
        wanted += share * hy_weight_at(data, row);
    while (at + 1 < rows && (wanted -= hy_weight_at(data, order[at].index)) > 0)
        at++;
    *quantile = data->values[order[at].index];
    return true;
}

double *hy_baseline(hy_run *run, hy_arena *arena, const hy_data *data) {
    double *baseline = hy_prior(run, arena, data), weight = 0, exposure = 0;
    if (!baseline || !data->values)
        return baseline;
    for (size_t row = 0; data->exposures && row < data->x->rows; row++) {
        weight += hy_weight_at(data, row);
        exposure += hy_weight_at(data, row) * data->exposures[row];
    }
    if (data->exposures)
        *baseline *= weight / exposure;
    else if (data->metric == HY_PINBALL &&
             !hy_target_quantile(run, data, data->metric_parameter, baseline))
        return NULL;
    return baseline;
}

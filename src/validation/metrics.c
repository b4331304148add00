#include "validation/metrics.h"

#include "core/sort.h"
#include "optimize/loss.h"

const hy_metric_info hy_metrics[HY_N_METRICS] = {
    {"accuracy", HY_CLASSIFICATION, true, "accuracy"},
    {"balanced_accuracy", HY_CLASSIFICATION, true, "balanced accuracy"},
    {"f1", HY_CLASSIFICATION, true, "F1 score"},
    {"auc", HY_CLASSIFICATION, true, "AUC"},
    {"log_loss", HY_CLASSIFICATION, false, "log loss"},
    {"precision", HY_CLASSIFICATION, true, "precision"},
    {"recall", HY_CLASSIFICATION, true, "recall"},
    {"average_precision", HY_CLASSIFICATION, true, "average precision"},
    {"brier", HY_CLASSIFICATION, false, "Brier score"},
    {"cost", HY_CLASSIFICATION, false, "mean cost"},
    {"r2", HY_REGRESSION, true, "R²"},
    {"rmse", HY_REGRESSION, false, "typical error"},
    {"mae", HY_REGRESSION, false, "mean absolute error"},
    {"sse", HY_REGRESSION, false, "sum of squared errors"},
    {"deviance", HY_REGRESSION, false, "deviance"},
    {"pinball", HY_REGRESSION, false, "pinball loss"},
};

bool hy_is_better(hy_metric metric, double a, double b) {
    if (isnan(a) || isnan(b))
        return !isnan(a);
    return hy_metrics[metric].higher_is_better ? a > b : a < b;
}

static double brier_loss(const hy_prediction *predicted, size_t row, size_t actual) {
    const double *outputs = hy_outputs_at(predicted, row);
    double sum = 0;
    for (size_t k = 0; k < predicted->width; k++)
        sum += (outputs[k] - (k == actual)) * (outputs[k] - (k == actual));
    return sum;
}

double hy_row_loss(const hy_data *truth, const hy_prediction *predicted, size_t row) {
    const double *outputs = hy_outputs_at(predicted, row);
    size_t actual = truth->classes ? (size_t)truth->classes[row] : 0;
    double value = truth->values ? truth->values[row] : 0;
    switch (truth->metric) {
    case HY_ACCURACY:
        return hy_label_at(predicted, row) != actual;
    case HY_COST:
        return hy_label_at(predicted, row) != actual ? hy_cost_of_missing(truth, actual) : 0;
    case HY_LOG_LOSS:
        return predicted->kind == HY_SCORES ? NAN : hy_log_loss(outputs[actual]);
    case HY_BRIER:
        return predicted->kind == HY_SCORES ? NAN : brier_loss(predicted, row, actual);
    case HY_R2:
    case HY_RMSE:
    case HY_SSE:
        return (value - *outputs) * (value - *outputs);
    case HY_MAE:
        return fabs(value - *outputs);
    case HY_DEVIANCE:
        return hy_unit_deviance(truth->metric_parameter, value,
                                fmax(*outputs, truth->metric_parameter > 0 ? 0 : -INFINITY));
    case HY_PINBALL:
        return hy_pinball_loss(truth->metric_parameter, value, *outputs);
    default:
        return NAN;
    }
}

static void add_values(const hy_data *truth, const hy_prediction *predicted, size_t begin,
                       size_t end, hy_score_sums *sums) {
    hy_moments own = {.origin = truth->values[begin]};
    for (size_t row = begin; row < end; row++) {
        own.weight += hy_weight_at(truth, row);
        own.sum += hy_weight_at(truth, row) * (truth->values[row] - own.origin);
    }
    double mean = hy_mean_from(own, 0), squared = 0, absolute = 0;
    for (size_t row = begin; row < end; row++) {
        double weight = hy_weight_at(truth, row), deviation = truth->values[row] - mean;
        double error = truth->values[row] - *hy_outputs_at(predicted, row);
        squared += weight * error * error;
        absolute += weight * fabs(error);
        own.squares += weight * deviation * deviation;
    }
    for (size_t row = begin; truth->metric >= HY_DEVIANCE && row < end; row++)
        sums->loss += hy_weight_at(truth, row) * hy_row_loss(truth, predicted, row);
    sums->weight += own.weight;
    sums->squared += squared;
    sums->absolute += absolute;
    hy_merge_moments(&sums->values, own);
}

static void measure_curves(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                           size_t begin, size_t end, size_t k, hy_class_sums *sums) {
    HY_SCRATCH(scratch);
    size_t count = end - begin;
    double *keys = HY_NEW(run, &scratch, double, count);
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = -hy_outputs_at(predicted, begin + i)[k];
    const hy_ranked *order = keys ? hy_rank_new(run, &scratch, keys, count) : NULL;
    hy_curve_sweep sweep = {0};
    for (size_t i = 0; order && i < count;) {
        double tied[2] = {0, 0};
        for (uint32_t rank = order[i].rank; i < count && order[i].rank == rank; i++) {
            size_t row = begin + order[i].index;
            tied[(size_t)truth->classes[row] == k] += hy_weight_at(truth, row);
        }
        hy_sweep_down(&sweep, tied[0], tied[1]);
    }
    hy_end_sweep(&sweep, sums);
}

static void add_classes(const hy_data *truth, const hy_prediction *predicted, size_t begin,
                        size_t end, hy_score_sums *sums) {
    for (size_t row = begin; row < end; row++) {
        const double *outputs = hy_outputs_at(predicted, row);
        size_t actual = (size_t)truth->classes[row], chosen = hy_label_at(predicted, row);
        double weight = hy_weight_at(truth, row), hit = chosen == actual ? weight : 0;
        sums->classes[actual].actual += weight;
        sums->classes[actual].correct += hit;
        sums->classes[chosen].predicted += weight;
        sums->weight += weight;
        sums->correct += hit;
        sums->loss += weight * hy_log_loss(outputs[actual]);
        sums->squared += weight * brier_loss(predicted, row, actual);
    }
}

void hy_add_to_sums(const hy_data *truth, const hy_prediction *predicted, size_t begin, size_t end,
                    hy_score_sums *sums) {
    if (begin < end)
        (truth->classes ? add_classes : add_values)(truth, predicted, begin, end, sums);
}

static double f1_of(hy_class_sums sums) {
    return 2 * sums.correct / (sums.actual + sums.predicted);
}

/* A class that is never predicted has no precision to its credit. */
static double precision_of(hy_class_sums sums) {
    return sums.predicted > 0 ? sums.correct / sums.predicted : 0;
}

/* A class without a curve has the same score in every row. */
static double average_precision_of(hy_class_sums sums, double weight) {
    return sums.average_precision > 0 ? sums.average_precision : sums.actual / weight;
}

hy_scores hy_scores_from(const hy_score_sums *sums, const hy_data *truth, bool scores) {
    const hy_class_sums *classes = sums->classes;
    size_t width = truth->target.labels.count;
    hy_scores found;
    for (size_t metric = 0; metric < HY_N_METRICS; metric++)
        found.of[metric] = NAN;
    if (!classes) {
        found.of[HY_R2] = sums->values.squares > 0 ? 1 - sums->squared / sums->values.squares : NAN;
        found.of[HY_RMSE] = sqrt(sums->squared / sums->weight);
        found.of[HY_MAE] = sums->absolute / sums->weight;
        found.of[HY_SSE] = sums->squared;
        if (truth->metric >= HY_DEVIANCE)
            found.of[truth->metric] = sums->loss / sums->weight;
        return found;
    }
    /* Of two classes, a figure is the positive one's. Of more, it is the macro average over the
     * classes for which it is defined. */
    double present = 0, involved = 0, recall = 0, precision = 0, f1 = 0, auc = 0, average = 0,
           cost = 0;
    for (size_t k = 0; k < width; k++) {
        involved += classes[k].actual + classes[k].predicted > 0;
        if (classes[k].actual > 0) {
            present++;
            recall += classes[k].correct / classes[k].actual;
            precision += precision_of(classes[k]);
            f1 += f1_of(classes[k]);
            auc += classes[k].area;
            average += average_precision_of(classes[k], sums->weight);
            cost += hy_cost_of_missing(truth, k) * (classes[k].actual - classes[k].correct);
        }
    }
    const hy_class_sums *own = width == 2 ? &classes[truth->positive] : NULL;
    found.of[HY_ACCURACY] = sums->correct / sums->weight;
    found.of[HY_BALANCED_ACCURACY] = recall / present;
    found.of[HY_F1] = own ? f1_of(*own) : f1 / involved;
    found.of[HY_PRECISION] = own ? precision_of(*own) : precision / involved;
    found.of[HY_RECALL] = own ? own->correct / own->actual : recall / present;
    found.of[HY_AUC] = present < 2 ? NAN : own ? own->area : auc / present;
    found.of[HY_AVERAGE_PRECISION] = present < 2 ? NAN
                                     : own       ? average_precision_of(*own, sums->weight)
                                                 : average / present;
    found.of[HY_LOG_LOSS] = scores ? NAN : sums->loss / sums->weight;
    /* Of two classes it is about either one, as usual, and of more it is the sum over them. */
    found.of[HY_BRIER] = scores ? NAN : sums->squared / sums->weight / (own ? 2 : 1);
    found.of[HY_COST] = truth->costs || truth->metric == HY_COST ? cost / sums->weight : NAN;
    return found;
}

bool hy_compute_scores(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                       size_t begin, size_t end, hy_scores *scores) {
    HY_SCRATCH(scratch);
    size_t width = truth->target.labels.count;
    hy_score_sums sums = {0};
    HY_TRY(!truth->classes || (sums.classes = HY_NEW(run, &scratch, hy_class_sums, width)));
    hy_add_to_sums(truth, predicted, begin, end, &sums);
    for (size_t k = 0; sums.classes && k < width && hy_keep_going(run); k++) {
        sums.classes[k].area = 0.5;
        if (sums.classes[k].actual > 0 && end - begin > 1 && !predicted->constant &&
            (width != 2 || k == truth->positive))
            measure_curves(run, truth, predicted, begin, end, k, &sums.classes[k]);
    }
    *scores = hy_scores_from(&sums, truth, predicted->kind == HY_SCORES);
    return hy_ok(run);
}

double *hy_confusion(hy_run *run, hy_arena *arena, const hy_data *truth,
                     const hy_prediction *predicted) {
    size_t width = truth->target.labels.count;
    double *cells = truth->classes && width <= HY_MAX_CLASSES_CONFUSED
                        ? hy_allocate(run, arena, width, width * sizeof *cells)
                        : NULL;
    for (size_t row = 0; cells && row < truth->x->rows; row++)
        cells[(size_t)truth->classes[row] * width + hy_label_at(predicted, row)] +=
            hy_weight_at(truth, row);
    return cells;
}

void hy_put_scores(hy_run *run, json_t *object, hy_task_kind task, const hy_scores *scores) {
    for (size_t metric = 0; metric < HY_N_METRICS; metric++)
        if (hy_metrics[metric].task == task &&
            !((metric == HY_COST || metric >= HY_DEVIANCE) && isnan(scores->of[metric])))
            hy_put_number(run, object, hy_metrics[metric].name, scores->of[metric]);
}

bool hy_adjusted_rand_index(hy_run *run, const int32_t *first, size_t n_first,
                            const int32_t *second, size_t n_second, size_t rows, double *index) {
    HY_SCRATCH(scratch);
    hy_dictionary cells = {0};
    double *counts = HY_NEW(run, &scratch, double, n_first + n_second + rows), known = 0;
    double in_first = 0, in_second = 0, in_both = 0; /* pairs of rows that are together */
    for (size_t row = 0; row < rows; row++) {
        if (second[row] < 0)
            continue;
        int32_t cell = hy_dictionary_add(run, &scratch, &cells,
                                         (const char *)(int32_t[]){first[row], second[row]},
                                         2 * sizeof(int32_t));
        HY_TRY(counts && cell >= 0);
        in_first += counts[first[row]]++;
        in_second += counts[n_first + (size_t)second[row]]++;
        in_both += counts[n_first + n_second + (size_t)cell]++;
        known++;
    }
    double expected = in_first * in_second / (known * (known - 1) / 2);
    *index = known < 2 ? NAN
             : in_first + in_second == 2 * in_both
                 ? 1
                 : (in_both - expected) / ((in_first + in_second) / 2 - expected);
    return true;
}

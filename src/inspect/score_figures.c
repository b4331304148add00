/* Pictures of how models did on rows that they did not learn from. */
#include "core/sort.h"
#include "inspect/score_report.h"
#include "report/figure.h"
#include "selection/evaluate.h"

enum { CALIBRATION_BINS = 10, MIN_IN_A_BIN = 5 };

void hy_view_comparison(hy_run *run, hy_metric metric, const json_t *rows, size_t featured,
                        hy_report *report) {
    HY_SCRATCH(scratch);
    const char *name = hy_metrics[metric].name;
    size_t models = HY_MAX(json_array_size(rows), 1) - 1;
    json_t *bars =
        hy_view_bars(run, report, "The models compared",
                     (hy_axis){hy_format(run, &scratch, "%s out of sample (%s is better)", name,
                                         hy_metrics[metric].higher_is_better ? "higher" : "lower")},
                     true);
    bool errors = false;
    for (size_t i = 0; bars && i < models; i++) {
        const json_t *row = json_array_get(rows, i);
        double score = hy_json_number(json_object_get(row, name)),
               error = hy_json_number(json_object_get(row, "standard_error"));
        if (json_object_get(row, "dropped_after"))
            continue;
        hy_add_bar(run, bars,
                   (hy_bar){.label = hy_json_string(row, "model"),
                            .value = score,
                            .group = i == featured ? 0 : HY_NO_GROUP,
                            .low = score - error,
                            .high = score + error});
        errors |= error > 0;
    }
    hy_mark_value(run, bars, hy_json_string(json_array_get(rows, models), "model"),
                  hy_json_number(json_object_get(json_array_get(rows, models), name)));
    if (errors)
        hy_caption(run, bars, "The whiskers reach one standard error each way.");
}

/* Sweeps from the highest score down, keeping enough points to draw it. */
static bool plot_roc(hy_run *run, json_t *plot, const hy_data *truth, const double *outputs,
                     size_t own, int group) {
    HY_SCRATCH(scratch);
    size_t rows = truth->x->rows, width = truth->target.labels.count, count = 1;
    double *keys = HY_NEW(run, &scratch, double, rows), totals[2] = {0}, seen[2] = {0},
           x[2 * HY_CURVE_STEPS + 3] = {0}, y[2 * HY_CURVE_STEPS + 3] = {0};
    HY_TRY(keys);
    for (size_t row = 0; row < rows; row++) {
        keys[row] = -outputs[row * width + own];
        totals[(size_t)truth->classes[row] == own] += hy_weight_at(truth, row);
    }
    const hy_ranked *order = hy_rank_new(run, &scratch, keys, rows);
    HY_TRY(order);
    if (totals[0] == 0 || totals[1] == 0)
        return true;
    for (size_t i = 0; i < rows; i++) {
        seen[(size_t)truth->classes[order[i].index] == own] += hy_weight_at(truth, order[i].index);
        if (i + 1 < rows && order[i + 1].rank == order[i].rank)
            continue;
        x[count] = fmin(seen[0] / totals[0], 1);
        y[count] = fmin(seen[1] / totals[1], 1);
        count += i + 1 == rows ||
                 x[count] + y[count] - x[count - 1] - y[count - 1] >= 1.0 / HY_CURVE_STEPS;
    }
    hy_plot_line(run, plot,
                 (hy_line){.count = count,
                           .x = x,
                           .y = y,
                           .group = group,
                           .name = width > 2 ? truth->target.labels.items[own] : NULL});
    return true;
}

static void plot_diagonal(hy_run *run, json_t *plot, double low, double high, const char *name) {
    hy_plot_line(run, plot,
                 (hy_line){.count = 2,
                           .x = (double[]){low, high},
                           .y = (double[]){low, high},
                           .stroke = HY_DASHED,
                           .group = HY_NO_GROUP,
                           .name = name});
}

static void view_roc(hy_run *run, const hy_data *truth, const double *outputs, const char *model,
                     hy_report *report) {
    HY_SCRATCH(scratch);
    hy_strings labels = truth->target.labels;
    json_t *plot = hy_view_plot(
        run, report,
        hy_format(run, &scratch, "ROC curve of %s, for %s", model,
                  labels.count == 2 ? labels.items[truth->positive] : "each class"),
        (hy_axis){"share of the others mistaken for it"}, (hy_axis){"share of the class found"});
    for (size_t k = 0; k < (labels.count == 2 ? 1 : labels.count); k++)
        plot_roc(run, plot, truth, outputs, labels.count == 2 ? truth->positive : k, (int)k);
    plot_diagonal(run, plot, 0, 1, "chance");
    hy_caption(run, plot, "The nearer to the top left corner, the better.");
}

/* Of two classes it is about the positive one, and of more about whichever was predicted. */
static void view_calibration(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                             const char *model, hy_report *report) {
    HY_SCRATCH(scratch);
    size_t width = truth->target.labels.count, count = 0, rows[CALIBRATION_BINS] = {0},
           fewest = HY_MAX(HY_MIN(truth->x->rows / 200, 20), MIN_IN_A_BIN);
    double weights[CALIBRATION_BINS] = {0}, x[CALIBRATION_BINS] = {0}, y[CALIBRATION_BINS] = {0};
    for (size_t row = 0; row < truth->x->rows; row++) {
        size_t own = width == 2 ? truth->positive : hy_label_at(predicted, row);
        double probability = fmin(fmax(hy_outputs_at(predicted, row)[own], 0), 1),
               weight = hy_weight_at(truth, row);
        size_t bin = HY_MIN((size_t)(probability * CALIBRATION_BINS), CALIBRATION_BINS - 1);
        rows[bin]++;
        weights[bin] += weight;
        x[bin] += weight * probability;
        y[bin] += (size_t)truth->classes[row] == own ? weight : 0;
    }
    for (size_t bin = 0; bin < CALIBRATION_BINS; bin++) {
        if (rows[bin] < fewest)
            continue;
        x[count] = x[bin] / weights[bin];
        y[count++] = y[bin] / weights[bin];
    }
    if (!count)
        return;
    json_t *plot =
        hy_view_plot(run, report, hy_format(run, &scratch, "Calibration of %s", model),
                     (hy_axis){hy_format(run, &scratch, "probability given to %s",
                                         width == 2 ? truth->target.labels.items[truth->positive]
                                                    : "the predicted class")},
                     (hy_axis){"share of rows that were"});
    plot_diagonal(run, plot, 0, 1, "probabilities that can be taken at face value");
    hy_plot_line(run, plot, (hy_line){count, x, y, HY_DOTTED_WITH_VALUES});
    hy_caption(run, plot, "Each point is a tenth of the range that has at least %zu rows.", fewest);
}

static void view_errors(hy_run *run, const hy_data *truth, const double *outputs, const char *model,
                        hy_report *report) {
    HY_SCRATCH(scratch);
    size_t count = HY_MAX_POINTS;
    uint32_t *rows = hy_pick_rows(run, &scratch, truth->x->rows, &count);
    double *predicted = HY_NEW(run, &scratch, double, count),
           *actual = HY_NEW(run, &scratch, double, count),
           *residuals = HY_NEW(run, &scratch, double, count), min = INFINITY, max = -INFINITY;
    if (!hy_ok(run))
        return;
    for (size_t i = 0; i < count; i++) {
        predicted[i] = outputs[rows[i]];
        actual[i] = truth->values[rows[i]];
        residuals[i] = actual[i] - predicted[i];
        rows[i] = truth->source_rows[rows[i]];
        min = fmin(min, predicted[i]);
        max = fmax(max, predicted[i]);
    }
    hy_axis across = {hy_format(run, &scratch, "predicted %s", truth->target.name)};
    json_t *plot = hy_view_plot(
        run, report, hy_format(run, &scratch, "Actual against predicted, for %s", model), across,
        (hy_axis){hy_format(run, &scratch, "actual %s", truth->target.name)});
    hy_plot_points(
        run, plot,
        (hy_points){.count = count, .x = predicted, .y = actual, .groups = NULL, .rows = rows});
    plot_diagonal(run, plot, min, max, "no error");
    hy_caption_thinning(run, plot, count, truth->x->rows);
    plot = hy_view_plot(run, report, hy_format(run, &scratch, "Residuals of %s", model), across,
                        (hy_axis){"actual less predicted"});
    hy_plot_points(
        run, plot,
        (hy_points){.count = count, .x = predicted, .y = residuals, .groups = NULL, .rows = rows});
    hy_plot_line(run, plot,
                 (hy_line){.count = 2,
                           .x = (double[]){min, max},
                           .y = (double[]){0, 0},
                           .stroke = HY_DASHED,
                           .group = HY_NO_GROUP,
                           .name = "no error"});
    hy_caption_thinning(run, plot, count, truth->x->rows);
}

bool hy_sweep_top_rows(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                       hy_top_rows *top) {
    HY_SCRATCH(scratch);
    size_t rows = truth->x->rows, kept = 0;
    double *keys = HY_NEW(run, &scratch, double, rows), seen[2] = {0};
    for (size_t row = 0; keys && row < rows; row++)
        keys[row] = -hy_outputs_at(predicted, row)[truth->positive];
    const hy_ranked *order = keys ? hy_rank_new(run, &scratch, keys, rows) : NULL;
    for (size_t i = 0; order && i < rows; i++) {
        seen[(size_t)truth->classes[order[i].index] == truth->positive] +=
            hy_weight_at(truth, order[i].index);
        if (i + 1 < rows &&
            (order[i + 1].rank == order[i].rank || (i + 1 - kept) * HY_CURVE_STEPS < rows))
            continue;
        kept = i + 1;
        top->score[top->count] = -keys[order[i].index];
        top->weights[top->count][0] = seen[0];
        top->weights[top->count++][1] = seen[1];
    }
    return order && seen[0] > 0 && seen[1] > 0;
}

static void plot_level(hy_run *run, json_t *plot, double level, const char *name) {
    hy_plot_line(run, plot,
                 (hy_line){.count = 2,
                           .x = (double[]){0, 1},
                           .y = (double[]){level, level},
                           .stroke = HY_DASHED,
                           .group = HY_NO_GROUP,
                           .name = name});
}

static void view_costs(hy_run *run, const hy_data *truth, const hy_top_rows *top, const char *model,
                       hy_report *report) {
    HY_SCRATCH(scratch);
    const double *all = top->weights[top->count - 1];
    double false_alarm = hy_cost_of_missing(truth, 1 - truth->positive) / (all[0] + all[1]),
           miss = hy_cost_of_missing(truth, truth->positive) / (all[0] + all[1]),
           costs[HY_CURVE_STEPS + 2];
    for (size_t i = 0; i < top->count; i++)
        costs[i] = false_alarm * top->weights[i][0] + miss * (all[1] - top->weights[i][1]);
    json_t *plot =
        hy_view_plot(run, report, hy_format(run, &scratch, "Cost by threshold, for %s", model),
                     (hy_axis){hy_format(run, &scratch, "probability from which %s is predicted",
                                         truth->target.labels.items[truth->positive])},
                     (hy_axis){"mean cost of a row"});
    hy_plot_line(run, plot, (hy_line){top->count, top->score, costs});
    plot_level(run, plot, fmin(false_alarm * all[0], miss * all[1]), "the cheaper constant answer");
    hy_caption(run, plot,
               "The costs call for a threshold of %s. The curve's lowest point is partly luck.",
               hy_rounded(false_alarm / (false_alarm + miss), 3).text);
}

/* Cumulative gains, precision against recall and, if there are costs, the cost of each threshold.
 */
static void view_decisions(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                           const char *model, hy_report *report) {
    HY_SCRATCH(scratch);
    hy_top_rows top = {0};
    if (!hy_sweep_top_rows(run, truth, predicted, &top))
        return;
    const char *label = truth->target.labels.items[truth->positive];
    const double *all = top.weights[top.count - 1];
    double recall[HY_CURVE_STEPS + 3] = {0}, precision[HY_CURVE_STEPS + 3] = {0},
                                   taken[HY_CURVE_STEPS + 3] = {0};
    for (size_t i = 0; i < top.count; i++) {
        double weight = top.weights[i][0] + top.weights[i][1];
        recall[i + 1] = top.weights[i][1] / all[1];
        precision[i + 1] = top.weights[i][1] / weight;
        taken[i + 1] = weight / (all[0] + all[1]);
    }
    json_t *plot =
        hy_view_plot(run, report, hy_format(run, &scratch, "Gains of %s, for %s", model, label),
                     (hy_axis){"share of the rows taken, likeliest first"},
                     (hy_axis){"share of the class found"});
    hy_plot_line(run, plot, (hy_line){top.count + 1, taken, recall});
    plot_diagonal(run, plot, 0, 1, "chance");
    plot = hy_view_plot(
        run, report, hy_format(run, &scratch, "Precision and recall of %s, for %s", model, label),
        (hy_axis){"recall: share of the class found"},
        (hy_axis){.label = "precision: share of those picked that are it", .high = 1});
    hy_plot_line(run, plot, (hy_line){top.count, recall + 1, precision + 1});
    plot_level(run, plot, all[1] / (all[0] + all[1]), "chance");
    if (truth->costs && predicted->kind == HY_PROBABILITIES)
        view_costs(run, truth, &top, model, report);
}

void hy_view_predictions(hy_run *run, const hy_data *truth, const hy_prediction *predicted,
                         const char *model, hy_report *report) {
    size_t classes = truth->target.labels.count;
    if (!report->draws || !truth->x->rows)
        return;
    if (!truth->classes) {
        view_errors(run, truth, predicted->outputs, model, report);
        return;
    }
    if (classes == 2)
        view_decisions(run, truth, predicted, model, report);
    if (classes >= 2 && classes <= HY_MAX_COLOURS)
        view_roc(run, truth, predicted->outputs, model, report);
    if (classes >= 2 && predicted->kind == HY_PROBABILITIES)
        view_calibration(run, truth, predicted, model, report);
}

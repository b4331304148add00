/* The target and its held-out predictions against time. */
#include "analysis/analysis.h"
#include "core/names.h"
#include "pipeline/disclosure.h"
#include "report/colouring.h"

/* A share needs more rows than a mean does. */
enum { MAX_PERIODS = 260, ROWS_FOR_A_MEAN = 5, ROWS_FOR_A_SHARE = 100, LATEST = 70 };

/* That which the folds follow, or else the first date that the model reads. */
static const hy_column *find_time(hy_run *run, const hy_problem *problem) {
    HY_SCRATCH(scratch);
    const hy_table *x = problem->data.x;
    const char *name = problem->data.policy.kind == HY_FORWARD ? problem->split.column : NULL;
    for (size_t j = 0; !name && j < x->columns.count; j++)
        name = x->columns.items[j].type == HY_DATE ? x->columns.items[j].name : NULL;
    const bool *ignored = hy_mark_columns(run, &scratch, problem->table, problem->options.ignore);
    size_t index;
    if (!name || !ignored || !hy_find_column(run, problem->table, name, &index) || ignored[index])
        return NULL;
    const hy_column *time = &problem->table->columns.items[index];
    return hy_has_levels(time) ? NULL : time;
}

typedef struct {
    double first, step;
    size_t count;
} periods;

/* Long periods are whole weeks, so that each has as many of every weekday. */
static periods plan_periods(const hy_column *time, const hy_data *data) {
    double first = INFINITY, last = -INFINITY;
    for (size_t row = 0; row < data->x->rows; row++) {
        first = fmin(first, hy_number_at(time, data->source_rows[row]));
        last = fmax(last, hy_number_at(time, data->source_rows[row]));
    }
    size_t most =
        HY_MIN(data->x->rows / (data->classes ? ROWS_FOR_A_SHARE : ROWS_FOR_A_MEAN), MAX_PERIODS);
    double step = (last - first) / (double)(HY_MAX(most, 4) - 1);
    if (time->type == HY_DATE && step > 0.5)
        step = step > 3.5 ? 7 * ceil(step / 7) : ceil(step);
    return (periods){first, step,
                     step > 0 && isfinite(step) ? (size_t)((last - first) / step) + 1 : 0};
}

static void plot_means(hy_run *run, json_t *plot, periods p, const hy_column *time,
                       const hy_data *data, const double *values, int group, const char *name) {
    double x[MAX_PERIODS] = {0}, y[MAX_PERIODS] = {0}, weights[MAX_PERIODS] = {0};
    size_t rows[MAX_PERIODS] = {0}, count = 0;
    for (size_t row = 0; row < data->x->rows; row++) {
        double at = hy_number_at(time, data->source_rows[row]) - p.first;
        if (isnan(at))
            continue;
        size_t period = HY_MIN((size_t)(at / p.step), p.count - 1);
        x[period] += at;
        y[period] += hy_weight_at(data, row) * values[row];
        weights[period] += hy_weight_at(data, row);
        rows[period]++;
    }
    for (size_t period = 0; period < p.count; period++) {
        x[count] = p.first + x[period] / (double)rows[period];
        y[count] = y[period] / weights[period];
        count += rows[period] >= ROWS_FOR_A_MEAN;
    }
    if (count > 1)
        hy_plot_line(run, plot, (hy_line){count, x, y, .group = group, .name = name});
}

static bool view_whole(hy_run *run, const hy_outcome *o, const hy_column *time,
                       hy_report *section) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem.data, *truth = &o->evaluation.truth;
    periods p = plan_periods(time, data);
    double *actual = HY_NEW(run, &scratch, double, data->x->rows);
    hy_outcomes_by_row held_out;
    HY_TRY(actual && hy_list_held_out(run, &scratch, o, &held_out));
    if (p.count < 2)
        return true;
    for (size_t row = 0; row < data->x->rows; row++)
        actual[row] =
            data->classes ? (size_t)data->classes[row] == data->positive : data->values[row];
    json_t *plot = hy_view_plot(run, section, "Actual and predicted, over the whole time",
                                hy_axis_of(time), (hy_axis){held_out.axis});
    bool of_all_rows = data->target.labels.count <= 2;
    plot_means(run, plot, p, time, of_all_rows ? data : truth,
               of_all_rows ? actual : held_out.values[0], 0, "actual");
    if (held_out.names.count > 1)
        plot_means(run, plot, p, time, truth, held_out.values[1], 1, "predicted");
    hy_make_wide(run, plot);
    hy_caption(run, plot, "Each point is the mean over %s%s.%s", hy_rounded(p.step, 3).text,
               time->type != HY_DATE ? ""
               : p.step == 1         ? " day"
                                     : " days",
               data->policy.kind == HY_FORWARD
                   ? " Predictions start once there is a past to learn from, and may jump where "
                     "the model was fitted again."
                   : "");
    return hy_ok(run);
}

/* Only for a series, which has one row at each time. */
static bool view_latest(hy_run *run, const hy_outcome *o, const hy_column *time,
                        hy_report *section) {
    HY_SCRATCH(scratch);
    const hy_data *truth = &o->evaluation.truth;
    size_t rows = o->evaluation.folds.starts[o->evaluation.folds.per_repeat],
           count = HY_MIN(rows, LATEST);
    double *times = HY_NEW(run, &scratch, double, rows), x[LATEST], actual[LATEST],
           predicted[LATEST], lower[LATEST], reach[LATEST];
    uint32_t places[LATEST];
    for (size_t i = 0; times && i < rows; i++)
        times[i] = hy_number_at(time, truth->source_rows[i]);
    const hy_ranked *order = times ? hy_rank_new(run, &scratch, times, rows) : NULL;
    HY_TRY(order);
    for (size_t i = 0; i < count; i++) {
        x[i] = times[places[i] = order[rows - count + i].index];
        if (i && !(x[i] > x[i - 1]))
            return true;
        actual[i] = truth->values[places[i]];
        predicted[i] = o->chosen->trial.predicted->outputs[places[i]];
    }
    bool banded = hy_bound_held_out(run, o, places, count, 0.9, lower, reach);
    for (size_t i = 0; banded && i < count; i++)
        reach[i] -= predicted[i];
    json_t *plot = hy_view_plot(run, section, hy_format(run, &scratch, "The last %zu rows", count),
                                hy_axis_of(time), (hy_axis){truth->target.name});
    hy_plot_line(run, plot, (hy_line){count, x, actual, HY_DOTTED_WITH_VALUES, 0, "actual"});
    hy_plot_line(run, plot,
                 (hy_line){count, x, predicted, HY_SOLID, 1, "predicted", banded ? reach : NULL});
    hy_make_wide(run, plot);
    if (banded)
        hy_caption(run, plot, "The band is meant to hold 90%% of the actual values.");
    return hy_ok(run);
}

bool hy_view_timeline(hy_run *run, hy_analysis *a, const hy_outcome *o) {
    const hy_column *time = find_time(run, &o->problem);
    hy_report *section = hy_section(a, HY_TIMELINE);
    return !time
               ? hy_ok(run)
               : view_whole(run, o, time, section) && (!a->shows_rows || o->problem.data.classes ||
                                                       view_latest(run, o, time, section));
}

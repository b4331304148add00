#include "inspect/rates.h"

#include "boosting/bins.h"
#include "core/sort.h"
#include "pipeline/disclosure.h"
#include "report/colouring.h"
#include "table/levels.h"

enum { MAX_RANGES = 12, MAX_LEVELS = 8, ROWS_IN_A_RANGE = 50, MIN_ROWS = 5 };

typedef struct {
    size_t count;
    size_t rows[MAX_RANGES];
    double places[MAX_RANGES]; /* the mean of a number, or the code of a level */
    double means[HY_MAX_OUTCOMES][MAX_RANGES], overall;
} rates;

/* A row whose bin is not below `count` is in none. Bins with too few rows are dropped. */
static void average(const hy_column *column, size_t rows, const uint8_t *bins,
                    const hy_outcomes_by_row *o, rates *r) {
    double weights[MAX_RANGES] = {0}, weight = 0;
    for (size_t row = 0; row < rows; row++) {
        double own = o->weights ? o->weights[row] : 1;
        size_t bin = bins[row];
        if (isnan(o->values[0][row]))
            continue;
        r->overall += own * o->values[0][row];
        weight += own;
        if (bin >= r->count)
            continue;
        r->rows[bin]++;
        weights[bin] += own;
        if (!hy_has_levels(column))
            r->places[bin] += (hy_number_at(column, row) - r->places[bin]) / (double)r->rows[bin];
        for (size_t k = 0; k < o->names.count; k++)
            r->means[k][bin] += own * o->values[k][row];
    }
    size_t kept = 0;
    for (size_t bin = 0; bin < r->count; bin++) {
        r->places[kept] = r->places[bin];
        for (size_t k = 0; k < o->names.count; k++)
            r->means[k][kept] = r->means[k][bin] / weights[bin];
        kept += r->rows[bin] >= HY_MAX(HY_MIN(rows / 100, ROWS_IN_A_RANGE), MIN_ROWS);
    }
    r->count = kept;
    r->overall /= weight;
}

static json_t *view_ranges(hy_run *run, const hy_column *column, size_t rows, uint8_t *bin_of,
                           const hy_outcomes_by_row *o, hy_report *report) {
    HY_SCRATCH(scratch);
    hy_table alone = {.rows = rows, .columns = {(hy_column *)column, 1, 1}};
    hy_bins bins = {0};
    if (!hy_choose_bins(run, &scratch, &(hy_data){&alone},
                        HY_MIN(rows / ROWS_IN_A_RANGE + 2, MAX_RANGES), &bins, 1))
        return NULL;
    hy_bin_rows(&bins, &alone, 0, rows, bin_of);
    rates r = {bins.values};
    average(column, rows, bin_of, o, &r);
    if (r.count < 2)
        return NULL;
    json_t *plot = hy_view_plot(run, report, column->name, hy_axis_of(column), (hy_axis){o->axis});
    for (size_t k = 0; k < o->names.count; k++)
        hy_plot_line(run, plot,
                     (hy_line){r.count, r.places, r.means[k], HY_DOTTED_WITH_VALUES, (int)k,
                               o->names.count > 1 ? o->names.items[k] : NULL});
    if (o->names.count == 1)
        hy_plot_line(run, plot,
                     (hy_line){2, (double[]){r.places[0], r.places[r.count - 1]},
                               (double[]){r.overall, r.overall}, HY_DASHED, HY_NO_GROUP,
                               "all rows"});
    return plot;
}

static json_t *view_levels(hy_run *run, const hy_column *column, size_t rows, uint8_t *bin_of,
                           const hy_outcomes_by_row *o, hy_report *report) {
    HY_SCRATCH(scratch);
    size_t levels = column->levels.count, lines = HY_MAX(2 * MAX_LEVELS / o->names.count, 4);
    const size_t *counts = hy_level_counts(run, &scratch, column, rows);
    double *keys = HY_NEW(run, &scratch, double, levels);
    for (size_t level = 0; hy_ok(run) && level < levels; level++)
        keys[level] = -(double)counts[level];
    const hy_ranked *order = hy_ok(run) ? hy_rank_new(run, &scratch, keys, levels) : NULL;
    rates r = {0};
    for (; order && r.count < HY_MIN(levels, HY_MIN(lines, MAX_LEVELS)) &&
           counts[order[r.count].index] >= hy_min_rows_to_show(HY_CATEGORY, levels);
         r.count++)
        r.places[r.count] = order[r.count].index;
    for (size_t row = 0; row < rows; row++)
        for (bin_of[row] = 0; bin_of[row] < r.count && r.places[bin_of[row]] != column->codes[row];)
            bin_of[row]++;
    average(column, rows, bin_of, o, &r);
    if (r.count < 2)
        return NULL;
    json_t *bars = hy_view_bars(run, report, column->name, (hy_axis){o->axis}, true);
    for (size_t i = 0; i < r.count; i++)
        for (size_t k = 0; k < o->names.count; k++)
            hy_add_bar(run, bars,
                       (hy_bar){k ? "" : column->levels.items[(size_t)r.places[i]], r.means[k][i],
                                (int)k});
    if (o->names.count == 1)
        hy_mark_value(run, bars, "all rows", r.overall);
    else
        hy_set_legend(run, bars, &(hy_legend){"", o->names});
    if (r.count < levels)
        hy_caption(run, bars, "These are the commonest %zu of %zu levels.", r.count, levels);
    return bars;
}

json_t *hy_view_rates(hy_run *run, const hy_table *table, const hy_column *column,
                      const hy_outcomes_by_row *outcomes, hy_report *report) {
    HY_SCRATCH(scratch);
    uint8_t *bin_of = HY_NEW(run, &scratch, uint8_t, table->rows);
    json_t *figure = bin_of ? (hy_has_levels(column) ? view_levels : view_ranges)(
                                  run, column, table->rows, bin_of, outcomes, report)
                            : NULL;
    hy_make_small(run, figure);
    return figure;
}

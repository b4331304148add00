#include "inspect/distributions.h"

#include <string.h>

#include "core/sort.h"
#include "core/steps.h"
#include "inspect/rates.h"
#include "pipeline/disclosure.h"
#include "report/colouring.h"
#include "report/sentences.h"
#include "table/levels.h"

enum { MAX_COLUMNS = 18, MAX_BINS = 32, MAX_LEVELS = 8, MAX_STACKED = 7 };

typedef struct {
    size_t rows, groups;
    hy_colouring colouring;
    hy_report *report;
    hy_outcomes_by_row outcomes; /* of a target, or none */
} drawing;

static size_t part_of(const drawing *d, size_t row) {
    return d->groups && d->colouring.groups[row] >= 0 ? (size_t)d->colouring.groups[row]
                                                      : d->groups;
}

/* All the values, unless a few far ones would squeeze the rest into a corner. */
static void choose_range(double *values, size_t count, double *low, double *high) {
    const size_t places[] = {0, count / 500, count - 1 - count / 500, count - 1};
    double ends[4];
    for (size_t k = 0; k < 4; k++) {
        hy_select(values, NULL, count, places[k]);
        ends[k] = values[places[k]];
    }
    double inner = ends[2] - ends[1];
    *low = inner > 0 && ends[1] - ends[0] > inner / 2 ? ends[1] : ends[0];
    *high = inner > 0 && ends[3] - ends[2] > inner / 2 ? ends[2] : ends[3];
}

static json_t *view_histogram(hy_run *run, const drawing *d, const hy_column *column,
                              const char *title) {
    HY_SCRATCH(scratch);
    double *values = HY_NEW(run, &scratch, double, d->rows),
           *heights = HY_NEW(run, &scratch, double, (MAX_BINS + 2) * (d->groups + 1)), low, high;
    size_t count = 0, outside = 0;
    bool whole = true;
    for (size_t row = 0; values && row < d->rows; row++) {
        double value = values[count] = hy_number_at(column, row);
        count += isfinite(value) != 0;
        whole &= isnan(value) || value == rint(value);
    }
    if (!count || !heights)
        return NULL;
    choose_range(values, count, &low, &high);
    double wanted = fmin(8 + 1.5 * sqrt((double)count), MAX_BINS),
           min = fmax(high / wanted - low / wanted, 1e-13 * fmax(fabs(low), fabs(high))),
           step = min > 1e-300 ? fmax(hy_round_step(min), whole) : 1, edges[MAX_BINS + 3];
    /* Rounding must not drop 0.3 into the bin below it, and a bin for one whole number has it in
     * its middle. */
    double shift = whole && step == 1 ? 0.5 : 0, first = floor(low / step + 1e-9);
    size_t bins = (size_t)fmin(floor(high / step + 1e-9) - first + 1, MAX_BINS + 2);
    for (size_t k = 0; k <= bins; k++)
        edges[k] = (first + (double)k) * step - shift;
    for (size_t row = 0; row < d->rows; row++) {
        double bin = floor(hy_number_at(column, row) / step + 1e-9) - first;
        if (bin >= 0 && bin < (double)bins)
            heights[(size_t)bin * (d->groups + 1) + part_of(d, row)]++;
        else
            outside += isnan(bin) == 0;
    }
    hy_axis axis = hy_axis_of(column);
    axis.kind = whole && axis.kind == HY_PLAIN_AXIS ? HY_WHOLE_AXIS : axis.kind;
    json_t *plot = hy_view_plot(run, d->report, title, axis, (hy_axis){"rows", HY_WHOLE_AXIS});
    hy_plot_columns(run, plot, edges, bins, heights, d->groups);
    if (outside)
        hy_caption(run, plot, "%s far value%s not drawn.", hy_grouped(outside).text,
                   outside == 1 ? " is" : "s are");
    return plot;
}

static json_t *view_lengths(hy_run *run, const drawing *d, const hy_column *column) {
    HY_SCRATCH(scratch);
    double *lengths = HY_NEW(run, &scratch, double, d->rows);
    for (size_t row = 0; lengths && row < d->rows; row++) {
        lengths[row] = column->codes[row] < 0 ? NAN : 0;
        for (const char *at = column->codes[row] < 0 ? ""
                                                     : column->levels.items[column->codes[row]];
             *at; at++)
            lengths[row] += (*at & 0xc0) != 0x80;
    }
    hy_column own = hy_number_column("length in characters", lengths);
    return lengths ? view_histogram(run, d, &own, column->name) : NULL;
}

static json_t *view_levels(hy_run *run, const drawing *d, const hy_column *column) {
    HY_SCRATCH(scratch);
    size_t levels = column->levels.count, width = d->groups + 1, common = 0;
    const size_t *counts = hy_level_counts(run, &scratch, column, d->rows);
    for (size_t level = 0; counts && level < levels; level++)
        common += counts[level] >= hy_min_rows_to_show(HY_CATEGORY, levels);
    size_t named = HY_MIN(levels > MAX_LEVELS + 1 ? MAX_LEVELS : levels, common);
    if (!named)
        return NULL;
    double *keys = HY_NEW(run, &scratch, double, levels),
           *parts = HY_NEW(run, &scratch, double, (named + 1) * width),
           totals[MAX_LEVELS + 2] = {0};
    uint8_t *lines = HY_NEW(run, &scratch, uint8_t, levels);
    for (size_t level = 0; counts && keys && level < levels; level++)
        keys[level] = -(double)counts[level];
    const hy_ranked *order = hy_ok(run) ? hy_rank_new(run, &scratch, keys, levels) : NULL;
    if (!order)
        return NULL;
    for (size_t i = 0; i < levels; i++)
        lines[order[i].index] = (uint8_t)HY_MIN(i, named);
    for (size_t row = 0; row < d->rows; row++) {
        if (column->codes[row] < 0)
            continue;
        parts[lines[column->codes[row]] * width + part_of(d, row)]++;
        totals[lines[column->codes[row]]]++;
    }
    json_t *bars =
        hy_view_bars(run, d->report, column->name, (hy_axis){"rows", HY_WHOLE_AXIS}, false);
    bool dwarfed = totals[named] > 3 * totals[0];
    if (dwarfed)
        hy_caption(run, bars, "%s rarer levels hold the other %s rows.",
                   hy_grouped(levels - named).text, hy_grouped((size_t)totals[named]).text);
    for (size_t i = 0; i < named + !dwarfed && totals[i] > 0; i++)
        hy_add_bar(run, bars,
                   (hy_bar){i < named ? column->levels.items[order[i].index]
                                      : hy_format(run, &scratch, "(%s others)",
                                                  hy_grouped(levels - named).text),
                            totals[i], .parts = parts + i * width, .groups = d->groups});
    return bars;
}

/* Of two classes the rarer, of a few each, and of a number its value. */
static bool list_outcomes(hy_run *run, hy_arena *arena, const hy_column *target, drawing *d) {
    hy_outcomes_by_row *o = &d->outcomes;
    hy_strings labels = d->colouring.legend.labels;
    bool classes = d->groups && !d->colouring.legend.ordered;
    size_t second = 0;
    if (d->rows < HY_MIN_ROWS_FOR_RATES || (classes ? d->groups < 2 : target->type != HY_NUMBER))
        return true;
    for (size_t row = 0; classes && row < d->rows; row++)
        second += d->colouring.groups[row] == 1;
    size_t first = d->groups == 2 && 2 * second <= d->rows;
    o->names = !classes         ? (hy_strings){(const char **)&target->name, 1}
               : d->groups == 2 ? (hy_strings){labels.items + first, 1}
                                : labels;
    o->axis = o->names.count > 1
                  ? "share of the rows"
                  : hy_format(run, arena, classes ? "share of %s" : "mean %s",
                              classes ? hy_class_phrase(run, arena, target->name, *o->names.items)
                                      : target->name);
    for (size_t k = 0; k < o->names.count; k++) {
        double *values = HY_NEW(run, arena, double, d->rows);
        HY_TRY(o->values[k] = values);
        for (size_t row = 0; row < d->rows; row++)
            values[row] = !classes                       ? hy_number_at(target, row)
                          : d->colouring.groups[row] < 0 ? NAN
                                                         : (double)(part_of(d, row) == first + k);
    }
    return true;
}

static void view_column(hy_run *run, const drawing *d, const hy_column *column) {
    size_t missing = 0;
    bool is_text = hy_type_of_values(column, d->rows) == HY_TEXT;
    json_t *rates =
        d->outcomes.names.count && !is_text
            ? hy_view_rates(run, &(hy_table){.rows = d->rows}, column, &d->outcomes, d->report)
            : NULL;
    json_t *figure = rates ? rates
                     : !hy_has_levels(column)
                         ? view_histogram(run, d, column, column->name)
                         : (is_text ? view_lengths : view_levels)(run, d, column);
    for (size_t row = 0; row < d->rows; row++)
        missing += hy_is_missing(column, row);
    hy_make_small(run, figure);
    if (d->groups && !rates)
        hy_set_legend(run, figure, &d->colouring.legend);
    if (missing)
        hy_caption(run, figure, "It is missing in %s row%s.", hy_grouped(missing).text,
                   hy_plural(missing));
}

static bool choose_colours(hy_run *run, hy_arena *arena, const hy_column *color, drawing *d) {
    HY_TRY(hy_colour_by(run, arena, color, d->rows, &d->colouring));
    if (d->colouring.legend.labels.count > MAX_STACKED && !hy_has_levels(color))
        HY_TRY(hy_shade_by(run, arena, color, d->rows, &d->colouring));
    d->groups =
        d->colouring.legend.labels.count <= MAX_STACKED ? d->colouring.legend.labels.count : 0;
    return true;
}

static bool leads(const json_t *associations, const char *name) {
    for (size_t i = 0; i < MAX_COLUMNS - 1; i++)
        if (strcmp(hy_json_string(json_array_get(associations, i), "column"), name) == 0)
            return true;
    return false;
}

bool hy_view_distributions(hy_run *run, const hy_table *table, const hy_column *color,
                           bool is_target, const json_t *associations, hy_report *report) {
    HY_SCRATCH(scratch);
    drawing d = {table->rows, .report = report};
    size_t drawn = color != NULL, columns = table->columns.count;
    bool choosing = columns > MAX_COLUMNS && json_array_size(associations);
    if (!report->draws || !table->rows)
        return true;
    if (color && !hy_is_identifying(run, table, color)) {
        HY_TRY(choose_colours(run, &scratch, color, &d));
        view_column(run, &d, color);
        HY_TRY(!is_target || list_outcomes(run, &scratch, color, &d));
    }
    for (size_t j = 0; j < columns && drawn < MAX_COLUMNS && hy_keep_going(run); j++) {
        const hy_column *column = &table->columns.items[j];
        hy_type type = hy_type_of_values(column, table->rows);
        if (column == color || type == HY_EMPTY ||
            (choosing && type != HY_TEXT && !leads(associations, column->name)) ||
            hy_is_identifying(run, table, column))
            continue;
        view_column(run, &d, column);
        drawn++;
    }
    if (columns > MAX_COLUMNS && drawn)
        hy_caption(run, json_array_get(report->views, json_array_size(report->views) - 1),
                   "These are the %zu of %s columns that %s.", drawn, hy_grouped(columns).text,
                   choosing ? "say most about the target" : "come first");
    return hy_ok(run);
}

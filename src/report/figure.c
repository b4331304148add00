#include "report/figure.h"

#include <math.h>

#include "core/number.h"
#include "core/random.h"

static json_t *start_figure(hy_run *run, hy_report *report, const char *form, const char *title,
                            json_t *rows) {
    if (!report->draws)
        return NULL;
    json_t *figure = hy_add_view(run, report, "figure", title, rows);
    hy_put_string(run, figure, "form", form);
    if (!rows)
        hy_put_array(run, figure, "rows");
    return figure;
}

static json_t *add_row(hy_run *run, json_t *figure) {
    return hy_put_object(run, json_object_get(figure, "rows"), NULL);
}

static void put_axis(hy_run *run, json_t *figure, const char *key, hy_axis axis) {
    json_t *object = hy_put_object(run, figure, key);
    hy_put_string(run, object, "label", axis.label);
    hy_put_count(run, object, "kind", axis.kind);
    if (axis.low < axis.high)
        hy_put_numbers(run, object, "limits", (double[]){axis.low, axis.high}, 2);
}

void hy_set_legend(hy_run *run, json_t *figure, const hy_legend *legend) {
    if (!figure || !legend->labels.count)
        return;
    json_t *object = hy_put_object(run, figure, "legend");
    hy_put_string(run, object, "title", legend->title);
    hy_put_strings(
        run, object, "labels",
        (hy_strings){legend->labels.items, HY_MIN(legend->labels.count, HY_MAX_COLOURS)});
    hy_put_bool(run, object, "ordered", legend->ordered);
    if (legend->labels.count > HY_MAX_COLOURS)
        hy_caption(run, figure, "The other %zu are grey.", legend->labels.count - HY_MAX_COLOURS);
}

void hy_caption(hy_run *run, json_t *figure, const char *format, ...) {
    if (!figure)
        return;
    HY_SCRATCH(scratch);
    hy_text text = hy_text_new(run, &scratch);
    hy_append(&text, hy_json_string(figure, "caption"));
    hy_append(&text, text.bytes.count ? " " : "");
    va_list arguments;
    va_start(arguments, format);
    hy_append_formatted(&text, format, arguments);
    va_end(arguments);
    hy_put_string(run, figure, "caption", hy_text_string(&text));
}

void hy_make_small(hy_run *run, json_t *figure) {
    if (figure)
        hy_put_bool(run, figure, "small", true);
}

void hy_make_wide(hy_run *run, json_t *figure) {
    if (figure)
        hy_put_bool(run, figure, "wide", true);
}

json_t *hy_view_plot(hy_run *run, hy_report *report, const char *title, hy_axis x, hy_axis y) {
    json_t *plot = start_figure(run, report, "plot", title, NULL);
    if (plot) {
        put_axis(run, plot, "x", x);
        put_axis(run, plot, "y", y);
    }
    return plot;
}

static json_t *add_layer(hy_run *run, json_t *plot, const char *kind, const double *x,
                         const double *y, size_t count) {
    json_t *layer = add_row(run, plot);
    hy_put_string(run, layer, "layer", kind);
    hy_put_numbers(run, layer, "x", x, count);
    hy_put_numbers(run, layer, "y", y, count);
    return layer;
}

void hy_plot_points(hy_run *run, json_t *plot, hy_points points) {
    if (!plot)
        return;
    json_t *layer = add_layer(run, plot, "points", points.x, points.y, points.count);
    json_t *groups = hy_put_array(run, layer, "groups"), *rows = hy_put_array(run, layer, "rows");
    for (size_t i = 0; i < points.count; i++) {
        hy_put_number(run, groups, NULL, points.groups ? points.groups[i] : 0);
        if (points.rows)
            hy_put_count(run, rows, NULL, (size_t)points.rows[i] + 1);
    }
}

void hy_plot_rings(hy_run *run, json_t *plot, const char *name, hy_points points) {
    if (plot && points.count)
        hy_put_string(run, add_layer(run, plot, "rings", points.x, points.y, points.count), "name",
                      name);
}

void hy_plot_line(hy_run *run, json_t *plot, hy_line line) {
    if (!plot || !line.count)
        return;
    json_t *layer = add_layer(run, plot, "line", line.x, line.y, line.count);
    hy_put_count(run, layer, "stroke", line.stroke);
    hy_put_number(run, layer, "group", line.group);
    hy_put_string(run, layer, "name", line.name);

    if (line.errors)
        hy_put_numbers(run, layer, "errors", line.errors, line.count);
}

void hy_plot_columns(hy_run *run, json_t *plot, const double *edges, size_t bins,
                     const double *heights, size_t groups) {
    if (!plot)
        return;
    json_t *layer = add_row(run, plot);
    hy_put_string(run, layer, "layer", "columns");
    hy_put_numbers(run, layer, "x", edges, bins + 1);
    json_t *totals = hy_put_array(run, layer, "y"), *stacks = hy_put_array(run, layer, "parts");
    for (size_t bin = 0; bin < bins; bin++, heights += groups + 1) {
        double total = 0;
        for (size_t g = 0; g <= groups; g++)
            total += heights[g];
        hy_put_number(run, totals, NULL, total);
        hy_put_numbers(run, stacks, NULL, heights, groups + 1);
    }
}

void hy_plot_density(hy_run *run, json_t *plot, const double *edges, const double *shares,
                     size_t bins) {
    if (!plot)
        return;
    json_t *layer = add_row(run, plot);
    hy_put_string(run, layer, "layer", "density");
    hy_put_numbers(run, layer, "x", edges, bins + 1);
    hy_put_numbers(run, layer, "shares", shares, bins);
}

void hy_plot_shade(hy_run *run, json_t *plot, const double *depths, size_t side,
                   const double *bounds) {
    if (!plot)
        return;
    json_t *layer = add_row(run, plot);
    hy_put_string(run, layer, "layer", "shade");
    hy_put_count(run, layer, "side", side);
    hy_put_numbers(run, layer, "x", bounds, 2);
    hy_put_numbers(run, layer, "y", bounds + 2, 2);
    hy_put_numbers(run, layer, "depths", depths, side * side);
}

/* As runs of one group along a row: the group, the row, and the first and last columns. */
void hy_plot_regions(hy_run *run, json_t *plot, const int32_t *groups, size_t across, size_t down) {
    if (!plot)
        return;
    json_t *layer = add_row(run, plot), *runs = hy_put_array(run, layer, "runs");
    hy_put_string(run, layer, "layer", "regions");
    hy_put_count(run, layer, "across", across);
    hy_put_count(run, layer, "down", down);
    for (size_t row = 0; row < down; row++, groups += across) {
        for (size_t first = 0, last = 0; first < across; first = ++last) {
            while (last + 1 < across && groups[last + 1] == groups[first])
                last++;
            hy_put_numbers(run, runs, NULL,
                           (double[]){groups[first], (double)row, (double)first, (double)last}, 4);
        }
    }
}

json_t *hy_view_bars(hy_run *run, hy_report *report, const char *title, hy_axis axis, bool dots) {
    json_t *bars = start_figure(run, report, "bars", title, NULL);
    if (bars) {
        put_axis(run, bars, "x", axis);
        hy_put_bool(run, bars, "dots", dots);
    }
    return bars;
}

void hy_add_bar(hy_run *run, json_t *bars, hy_bar bar) {
    if (!bars || !isfinite(bar.value))
        return;
    json_t *row = add_row(run, bars);
    hy_put_string(run, row, "label", bar.label);
    hy_put_number(run, row, "value", bar.value);
    hy_put_number(run, row, "group", bar.group);
    if (bar.low < bar.high && isfinite(bar.high - bar.low))
        hy_put_numbers(run, row, "interval", (double[]){bar.low, bar.high}, 2);
    if (bar.parts)
        hy_put_numbers(run, row, "parts", bar.parts, bar.groups + 1);
}

void hy_mark_value(hy_run *run, json_t *bars, const char *name, double value) {
    if (!bars || !isfinite(value))
        return;
    hy_put_number(run, bars, "mark", value);
    hy_put_string(run, bars, "mark_name", name);
}

json_t *hy_view_bars_of(hy_run *run, hy_report *report, const char *title, const char *axis_label,
                        const json_t *rows, const char *label_key, const char *value_key) {
    json_t *bars = hy_view_bars(run, report, title, (hy_axis){axis_label}, false);
    for (size_t i = 0; i < HY_MIN(json_array_size(rows), HY_MAX_BARS); i++) {
        const json_t *row = json_array_get(rows, i);
        hy_add_bar(run, bars,
                   (hy_bar){hy_json_string(row, label_key),
                            hy_json_number(json_object_get(row, value_key))});
    }
    if (json_array_size(rows) > HY_MAX_BARS)
        hy_caption(run, bars, "Only the first %d are drawn.", HY_MAX_BARS);
    return bars;
}

json_t *hy_view_heat(hy_run *run, hy_report *report, const char *title, hy_heat heat) {
    json_t *figure = json_array_size(heat.column_labels)
                         ? start_figure(run, report, "heat", title, heat.cells)
                         : NULL;
    if (!figure)
        return NULL;
    hy_put(run, figure, "labels", json_incref(heat.row_labels));
    hy_put(run, figure, "headings", json_incref(heat.column_labels));
    hy_put_string(run, figure, "down", heat.down);
    hy_put_string(run, figure, "across", heat.across);
    hy_put_string(run, figure, "measure", heat.measure);
    hy_put_count(run, figure, "scale", heat.scale);
    return figure;
}

json_t *hy_view_drawn_tree(hy_run *run, hy_report *report, json_t *nodes,
                           const hy_legend *classes) {
    HY_SCRATCH(scratch);
    json_t *figure = start_figure(
        run, report, "tree", hy_format(run, &scratch, "The tree for %s", classes->title), nodes);
    hy_set_legend(run, figure, classes);
    return figure;
}

json_t *hy_view_steps_of_case(hy_run *run, hy_report *report, json_t *entry) {
    if (!json_object_get(entry, "base") && !json_object_get(entry, "start"))
        return NULL;
    json_t *figure = start_figure(run, report, "steps", NULL, NULL);
    if (figure)
        hy_put(run, json_object_get(figure, "rows"), NULL, json_incref(entry));
    return figure;
}

json_t *hy_view_dendrogram(hy_run *run, hy_report *report, const char *axis_label, json_t *nodes,
                           double cut) {
    json_t *figure = start_figure(run, report, "dendrogram", "The hierarchy of clusters", nodes);
    if (figure)
        put_axis(run, figure, "x", (hy_axis){axis_label});
    hy_mark_value(run, figure, "the cut", cut);
    return figure;
}

uint32_t *hy_pick_rows(hy_run *run, hy_arena *arena, size_t rows, size_t *count) {
    *count = HY_MIN(*count, rows);
    uint32_t *picked = HY_NEW(run, arena, uint32_t, *count);
    hy_random random = hy_random_new(0, rows);
    for (size_t row = 0, found = 0; picked && found < *count; row++)
        if (hy_random_below(&random, rows - row) < *count - found)
            picked[found++] = (uint32_t)row;
    return picked;
}

void hy_caption_thinning(hy_run *run, json_t *figure, size_t drawn, size_t rows) {
    if (drawn < rows)
        hy_caption(run, figure, "A random %s of the %s rows are drawn.", hy_grouped(drawn).text,
                   hy_grouped(rows).text);
}

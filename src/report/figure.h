/* Figures as data: views that say what to draw, and leave how to src/render/. A new figure is
 * built from these forms, in a method's `summarise` or under src/inspect/. Only a new form needs
 * a renderer.
 *
 * A function that starts a figure gives NULL if the report does not draw, and those that add to
 * one accept NULL. Points that are not finite are left out. */
#ifndef HY_REPORT_FIGURE_H
#define HY_REPORT_FIGURE_H

#include "report/report.h"

enum { HY_MAX_POINTS = 1500, HY_MAX_COLOURS = 30, HY_MAX_BARS = 15 };

/* The colour of what belongs to none of a legend's groups. */
enum { HY_NO_GROUP = -1 };

typedef enum { HY_PLAIN_AXIS, HY_WHOLE_AXIS, HY_LOG_AXIS, HY_DATE_AXIS } hy_axis_kind;

typedef struct {
    const char *label;
    hy_axis_kind kind;
    double low, high; /* equal for it to fit what is drawn */
} hy_axis;

/* The groups that a figure's colours stand for, by position. */
typedef struct {
    const char *title;
    hy_strings labels;
    bool ordered; /* they are ranges of one number, ascending */
} hy_legend;

void hy_set_legend(hy_run *run, json_t *figure, const hy_legend *legend);

/* Adds a sentence under the figure. */
void hy_caption(hy_run *run, json_t *figure, const char *format, ...) HY_PRINTF(3, 4);

/* Marks it as one of many alike, which are drawn smaller. */
void hy_make_small(hy_run *run, json_t *figure);

/* Marks a plot as one that takes the whole width of a page. */
void hy_make_wide(hy_run *run, json_t *figure);

/* ---- Plots: layers on two axes, drawn in the order that they are added ---- */

json_t *hy_view_plot(hy_run *run, hy_report *report, const char *title, hy_axis x, hy_axis y);

/* All arrays but x and y may be NULL. */
typedef struct {
    size_t count;
    const double *x, *y;
    const int32_t *groups;
    const uint32_t *rows; /* in the user's table */
} hy_points;

void hy_plot_points(hy_run *run, json_t *plot, hy_points points);

/* Rings round points, with what they mean. */
void hy_plot_rings(hy_run *run, json_t *plot, const char *name, hy_points points);

typedef enum { HY_SOLID, HY_DOTTED_WITH_VALUES, HY_DASHED } hy_stroke;

typedef struct {
    size_t count;
    const double *x, *y;
    hy_stroke stroke;
    int group;
    const char *name;     /* for the legend, or NULL */
    const double *errors; /* NULL, or half the height of a band at each point */
} hy_line;

/* A point that is not finite breaks the line. */
void hy_plot_line(hy_run *run, json_t *plot, hy_line line);

/* A histogram between `bins` + 1 edges. `heights` has each bin's stack: a part for each of
 * `groups`, and then one for no group. */
void hy_plot_columns(hy_run *run, json_t *plot, const double *edges, size_t bins,
                     const double *heights, size_t groups);

/* A grey strip along the foot of the plot, as high as the rows are dense. `shares` has the share of
 * rows between each two of `bins` + 1 edges. */
void hy_plot_density(hy_run *run, json_t *plot, const double *edges, const double *shares,
                     size_t bins);

/* Tints the plot by the group at each point of an even grid, whose corners are the plot's. Rows go
 * from the bottom up. */
void hy_plot_regions(hy_run *run, json_t *plot, const int32_t *groups, size_t across, size_t down);

/* Darkens the plot, beneath its other layers, by the `depths` from 0 to 1 of a square grid between
 * the `bounds` left, right, bottom and top. Rows go from the bottom up. */
void hy_plot_shade(hy_run *run, json_t *plot, const double *depths, size_t side,
                   const double *bounds);

/* ---- Bars: one labelled value on each line ---- */

typedef struct {
    const char *label;
    double value;
    int group;
    double low, high;    /* of an interval, unless equal */
    const double *parts; /* NULL, or a stack as for hy_plot_columns */
    size_t groups;
} hy_bar;

/* `dots` marks each value with a dot, so that the axis need not start at zero. */
json_t *hy_view_bars(hy_run *run, hy_report *report, const char *title, hy_axis axis, bool dots);
void hy_add_bar(hy_run *run, json_t *bars, hy_bar bar);

/* A dashed line across all of them. `name` may be NULL. */
void hy_mark_value(hy_run *run, json_t *bars, const char *name, double value);

/* Bars for the first of the objects in `rows`. */
json_t *hy_view_bars_of(hy_run *run, hy_report *report, const char *title, const char *axis_label,
                        const json_t *rows, const char *label_key, const char *value_key);

/* ---- The rest ---- */

typedef enum { HY_SIGNED_HEAT, HY_UNIT_HEAT /* from -1 to 1 */, HY_ROW_SHARE_HEAT } hy_heat_scale;

/* A matrix as for hy_view_matrix, in colour. `down` and `across` name its sides, or are NULL. */
typedef struct {
    const char *down, *across, *measure;
    json_t *row_labels, *column_labels, *cells;
    hy_heat_scale scale;
} hy_heat;

json_t *hy_view_heat(hy_run *run, hy_report *report, const char *title, hy_heat heat);

/* The top of a tree, from nodes as for hy_view_tree. A regression has no labels. */
json_t *hy_view_drawn_tree(hy_run *run, hy_report *report, json_t *nodes, const hy_legend *classes);

/* How the amounts of one of hy_view_cases add up. Without amounts it may have a `start`, and its
 * reasons a `change` each, in what is `changing`. Gives NULL if it has neither. */
json_t *hy_view_steps_of_case(hy_run *run, hy_report *report, json_t *entry);

/* `nodes` has the leaves in the order to draw them, each with label and group and perhaps row, and
 * then the merges, each with height, group and the positions of two earlier children. */
json_t *hy_view_dendrogram(hy_run *run, hy_report *report, const char *axis_label, json_t *nodes,
                           double cut);

/* An ascending random choice of at most *count of `rows`, always the same. Sets *count. */
uint32_t *hy_pick_rows(hy_run *run, hy_arena *arena, size_t rows, size_t *count);

/* Says so in the caption, if not all rows are drawn. */
void hy_caption_thinning(hy_run *run, json_t *figure, size_t drawn, size_t rows);

#endif

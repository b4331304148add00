/* One figure being drawn from the top down, and the text, colours and axes that figures share. */
#ifndef HY_RENDER_SVG_CANVAS_H
#define HY_RENDER_SVG_CANVAS_H

#include <math.h>

#include "core/number.h"
#include "render/present.h"
#include "report/figure.h"

/* In pixels. A figure of the usual width is still legible when a phone shrinks it. */
enum {
    HY_FIGURE_WIDTH = 440,
    HY_SMALL_WIDTH = 288,
    HY_WIDEST_FIGURE = 900,
    HY_PADDING = 8,
    HY_FONT = 12,
    HY_LINE = 16
};

#define HY_INK "#1f2933"
#define HY_FAINT_INK "#5c6773"
#define HY_RULE "#e3e7eb"

typedef struct {
    hy_run *run;
    hy_arena *arena;
    const json_t *figure;
    hy_text body;
    double width, y;     /* all above y is drawn */
    const char *caption; /* what drawing has to add to the figure's own, or NULL */
} hy_canvas;

/* Markup that holds none of the user's text. */
#define HY_DRAW(canvas, ...) hy_append_format(&(canvas)->body, __VA_ARGS__)

/* A length for %s, which unlike %f does not depend on the locale. */
#define HY_PX(length) (hy_exact(rint(10 * (length)) / 10).text)

static inline double hy_field(const json_t *object, const char *key) {
    return hy_json_number(json_object_get(object, key));
}

static inline double hy_item(const json_t *array, size_t index) {
    return hy_json_number(json_array_get(array, index));
}

/* One of several names in a text to show on hover. */
static inline const char *hy_brief(hy_canvas *c, const char *name) {
    return hy_abridged(c->run, c->arena, name, 36);
}

/* ---- letters.c ---- */

typedef enum { HY_FROM_START, HY_FROM_MIDDLE, HY_FROM_END } hy_anchor;

typedef struct {
    hy_anchor anchor;
    double room;        /* past which it is shortened, with the whole on hover; 0 for no limit */
    double size;        /* 0 for HY_FONT */
    const char *colour; /* NULL for HY_INK */
    bool bold, upright; /* upright text reads from the bottom up */
} hy_type_style;

double hy_text_width(const char *text, hy_type_style style);

/* One line, whose middle is at height y. */
void hy_draw_text(hy_canvas *c, double x, double y, const char *text, hy_type_style style);

/* Breaks text into at most `max` lines that fit the style's room, but for the last. */
hy_strings hy_wrap(hy_canvas *c, const char *text, hy_type_style style, size_t max);

/* Wrapped across the canvas, and moves down past it. */
void hy_draw_paragraph(hy_canvas *c, const char *text, hy_type_style style, size_t max_lines);

/* Ends an element that has been opened up to its last attribute, with text to show on hover. */
void hy_end_with_tip(hy_canvas *c, const char *element, const char *tip);

/* ---- palette.c ---- */

typedef struct {
    char text[8];
} hy_colour;

/* A group's colour in the figure's legend, mixed with a share of white. */
hy_colour hy_group_colour(const hy_canvas *c, int group, double white);

/* From dark at 0 to light at 1. */
hy_colour hy_ramp_colour(double position, double white);

/* Blue at 1, white at 0 and red at -1. */
hy_colour hy_signed_colour(double value);

/* Opens the element for a group's marker, and gives its name. Shapes tell groups apart where
 * colours do not. */
const char *hy_open_marker(hy_canvas *c, int group, double x, double y, double radius);

/* The group's label in the legend, or "". */
const char *hy_group_label(const hy_canvas *c, int group);

/* ---- legend.c ---- */

typedef enum {
    HY_NO_KEY,
    HY_SWATCH_KEY,
    HY_MARKER_KEY,
    HY_LINE_KEY,
    HY_DASH_KEY,
    HY_RING_KEY
} hy_key_kind;

typedef struct {
    hy_key_kind kind;
    int group;
    const char *label;
} hy_key;

/* The figure's legend with keys of this kind, then the extra keys; and moves down past them. */
void hy_draw_legend(hy_canvas *c, hy_key_kind kind, const hy_key *extras, size_t n_extras);

/* ---- axis.c ---- */

enum { HY_MAX_TICKS = 16, HY_AXIS_HEIGHT = 38 };

typedef struct {
    hy_axis_kind kind;
    const char *label;
    double low, high;  /* values, with low above high until one is included */
    double start, end; /* their places */
    bool fixed;
    size_t n_ticks;
    double ticks[HY_MAX_TICKS];
    hy_numeral labels[HY_MAX_TICKS];
} hy_scale;

hy_scale hy_scale_of(const json_t *axis);
void hy_include(hy_scale *scale, double value);

/* Widens it a little, but not past zero if `from_zero`, and chooses round ticks whose labels have
 * room. */
void hy_settle_scale(hy_scale *scale, double start, double end, bool across, bool from_zero);

/* NaN for a value that has no place. */
double hy_place(const hy_scale *scale, double value);

/* A value in words, to about the precision that the picture has. */
const char *hy_scale_text(hy_canvas *c, const hy_scale *scale, double value);

/* Grid lines between the two heights with the ticks and label below, and moves down past them. */
void hy_draw_x_axis(hy_canvas *c, const hy_scale *x, double top, double bottom);

/* The room that it needs on the left, and then the axis itself. */
double hy_y_axis_width(const hy_scale *y);
void hy_draw_y_axis(hy_canvas *c, const hy_scale *y, double left, double right);

/* The figure's `mark`, as a dashed line between the two heights. */
void hy_draw_mark(hy_canvas *c, const hy_scale *x, double top, double bottom);

/* ---- The forms of figure, each in a file of its name. Each may first widen the canvas. ---- */

/* The title, which a form draws once it has settled the width. */
void hy_draw_title(hy_canvas *c, const char *title);

const char *hy_describe_figure(hy_canvas *c);
void hy_draw_plot(hy_canvas *c);
void hy_draw_bars(hy_canvas *c);
void hy_draw_steps(hy_canvas *c);
void hy_draw_heat(hy_canvas *c);
void hy_draw_tree(hy_canvas *c);
void hy_draw_dendrogram(hy_canvas *c);

#endif

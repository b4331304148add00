/* A figure as an SVG element, and all of a report's figures as one SVG file. */
#include <string.h>

#include "render/svg/canvas.h"

enum { GAP = 10, MAX_CARD_LINES = 12 };

static void finish(hy_canvas *c) {
    hy_type_style style = {.size = 11, .colour = HY_FAINT_INK};
    hy_draw_paragraph(c, c->caption ? c->caption : "", style, 4);
    hy_draw_paragraph(c, hy_json_string(c->figure, "caption"), style, 6);
    c->y = ceil(c->y + HY_PADDING);
}

static hy_canvas draw(hy_run *run, hy_arena *arena, const json_t *figure) {
    static const struct {
        const char *name;
        void (*draw)(hy_canvas *);
    } forms[] = {{"plot", hy_draw_plot},   {"bars", hy_draw_bars},
                 {"steps", hy_draw_steps}, {"heat", hy_draw_heat},
                 {"tree", hy_draw_tree},   {"dendrogram", hy_draw_dendrogram}};
    hy_canvas c = {.run = run,
                   .arena = arena,
                   .figure = figure,
                   .body = hy_text_new(run, arena),
                   .width = json_object_get(figure, "small")  ? HY_SMALL_WIDTH
                            : json_object_get(figure, "wide") ? 2 * HY_FIGURE_WIDTH
                                                              : HY_FIGURE_WIDTH};
    for (size_t i = 0; i < HY_COUNT(forms); i++)
        if (strcmp(forms[i].name, hy_json_string(figure, "form")) == 0)
            forms[i].draw(&c);
    finish(&c);
    return c;
}

static void open_svg(hy_text *out, double width, double height, const char *attributes) {
    hy_append_format(out,
                     "<svg%s width=\"%s\" height=\"%s\" viewBox=\"0 0 %s %s\" "
                     "font-family=\"Helvetica,Arial,'Liberation Sans',sans-serif\" "
                     "font-size=\"%d\" fill=\"" HY_INK "\" text-rendering=\"geometricPrecision\"",
                     attributes, HY_PX(width), HY_PX(height), HY_PX(width), HY_PX(height), HY_FONT);
}

static void append_canvas(hy_text *out, hy_canvas *c, const char *attributes) {
    open_svg(out, c->width, c->y, attributes);
    hy_append(out, " role=\"img\" aria-label=\"");
    hy_append_abridged(out,
                       *hy_json_string(c->figure, "title") ? hy_json_string(c->figure, "title")
                                                           : "Explanation",
                       200);
    hy_append(out, "\"><desc>");
    hy_append_markup(out, hy_describe_figure(c));
    hy_append(out, "</desc>");
    hy_append(out, hy_text_string(&c->body));
    hy_append(out, "</svg>\n");
}

void hy_present_figure(const json_t *figure, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_canvas c = draw(out->run, &scratch, figure);
    hy_append_format(out, "<figure class=\"%s%s\">", hy_json_string(figure, "form"),
                     c.width < HY_FIGURE_WIDTH   ? " small"
                     : c.width > HY_FIGURE_WIDTH ? " wide"
                                                 : "");
    append_canvas(out, &c, "");
    hy_append(out, "</figure>\n");
}

/* What stands in for figures where a report has none. */
static hy_canvas draw_words(hy_run *run, hy_arena *arena, const json_t *views) {
    hy_canvas c = {.run = run,
                   .arena = arena,
                   .figure = NULL,
                   .body = hy_text_new(run, arena),
                   .width = HY_FIGURE_WIDTH};
    hy_draw_title(&c, "There is nothing to draw");
    for (size_t i = 0; i < json_array_size(views) && c.y < MAX_CARD_LINES * HY_LINE; i++)
        hy_draw_paragraph(&c, hy_json_string(json_array_get(views, i), "text"), (hy_type_style){0},
                          4);
    finish(&c);
    return c;
}

void hy_present_sheet(const json_t *views, hy_text *out) {
    HY_SCRATCH(scratch);
    hy_run *run = out->run;
    hy_text body = hy_text_new(run, &scratch);
    double x = 0, y = 0, width = 0, height = 0;
    for (size_t i = 0; i <= json_array_size(views); i++) {
        HY_SCRATCH(own);
        const json_t *view = json_array_get(views, i);
        if (view ? !hy_view_is(view, "figure") || !hy_view_has_content(view) : height > 0)
            continue;
        hy_canvas c = view ? draw(run, &own, view) : draw_words(run, &own, views);
        if (x + c.width > HY_WIDEST_FIGURE) {
            x = 0;
            y = height + GAP;
        }
        append_canvas(&body, &c, hy_format(run, &own, " x=\"%s\" y=\"%s\"", HY_PX(x), HY_PX(y)));
        width = fmax(width, x + c.width);
        height = fmax(height, y + c.y);
        x += c.width + GAP;
    }
    open_svg(out, width, height, " xmlns=\"http://www.w3.org/2000/svg\"");
    hy_append(out, "><rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    hy_append(out, hy_text_string(&body));
    hy_append(out, "</svg>\n");
}

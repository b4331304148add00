/* A report as one page that needs nothing else. */
#include <string.h>

#include "render/html/html.h"

/* The build makes these from the files of the same names. */
extern const char hy_page_css[], hy_page_js[], hy_formula_js[], hy_what_if_js[];

/* No figure is begun past this many bytes, which keeps a page under 2 MB. */
enum { FULL = 1700000 };

/* A tile with a longer value sets it smaller. */
enum { LONGEST_FIGURE = 10 };

static bool is_shown(const json_t *view, const char *kind) {
    return hy_view_has_content(view) && hy_view_is(view, kind);
}

static void append_element(hy_text *out, const char *name, const char *text) {
    hy_append_format(out, "<%s>", name);
    hy_append_abridged(out, text, HY_LONGEST_PARAGRAPH);
    hy_append_format(out, "</%s>\n", name);
}

static void append_masthead(hy_text *out, const json_t *view) {
    const json_t *tiles = json_object_get(view, "tiles");
    hy_append(out, "<header>");
    append_element(out, "h1", hy_json_string(view, "title"));
    hy_append(out, "<div class=\"tiles\">");
    for (size_t i = 0; i < json_array_size(tiles); i++) {
        bool words = strlen(hy_json_string(json_array_get(tiles, i), "value")) > LONGEST_FIGURE;
        hy_append(out, words ? "<div class=\"words\">" : "<div>");
        append_element(out, "strong", hy_json_string(json_array_get(tiles, i), "value"));
        append_element(out, "span", hy_json_string(json_array_get(tiles, i), "label"));
        hy_append(out, "</div>");
    }
    hy_append(out, "</div></header>\n");
}

static void append_lines(hy_text *out, const json_t *view, const char *heading) {
    const json_t *rows = json_object_get(view, "rows");
    bool code = hy_view_is(view, "code");
    hy_append(out, "<div class=\"lines\">");
    if (*hy_json_string(view, "title"))
        append_element(out, heading, hy_json_string(view, "title"));
    hy_append(out, code                             ? "<pre>"
                   : json_object_get(view, "warns") ? "<ul class=\"warnings\">"
                                                    : "<ul>");
    for (size_t i = 0; i < HY_MIN(json_array_size(rows), HY_MAX_LINES); i++)
        append_element(out, code ? "code" : "li", json_string_value(json_array_get(rows, i)));
    hy_append(out, code ? "</pre></div>\n" : "</ul></div>\n");
}

static void append_what_if(hy_text *out, const json_t *view) {
    HY_SCRATCH(scratch);
    hy_text panel = hy_text_new(out->run, &scratch);
    hy_append_json(&panel, json_object_get(view, "panel"), JSON_COMPACT | JSON_ENSURE_ASCII);
    hy_append(out, "<p>This starts from typical values. Change one, and the model "
                   "predicts again with the others as they are.<noscript> It needs "
                   "JavaScript.</noscript></p>\n"
                   "<div class=\"what-if\" data-panel=\"");
    hy_append_markup(out, hy_text_string(&panel));
    hy_append(out, "\"></div>\n");
}

static void append_view(hy_text *out, const json_t *view, bool opening) {
    if (is_shown(view, "title"))
        append_masthead(out, view);
    else if (is_shown(view, "list") || is_shown(view, "code"))
        append_lines(out, view, opening ? "h2" : "h3");
    else if (is_shown(view, "what_if"))
        append_what_if(out, view);
    else if (is_shown(view, "tree"))
        hy_append_html_tree(out, view);
    else if (is_shown(view, "cases"))
        hy_append_html_cases(out, view);
    else if (is_shown(view, "table") || is_shown(view, "matrix"))
        hy_append_html_table(out, view);
}

static bool is_folded(const json_t *view) {
    return json_object_get(view, "detail") || hy_view_is(view, "tree");
}

/* Sentences that follow each other make one paragraph, unless one is to stand `apart`. */
static void append_unfolded(hy_text *out, const json_t *views, size_t begin, size_t end) {
    bool in_paragraph = false;
    for (size_t i = begin; i < end; i++) {
        const json_t *view = json_array_get(views, i);
        bool text = hy_view_is(view, "text");
        if (is_folded(view) || hy_view_is(view, "figure") || !hy_view_has_content(view))
            continue;
        bool goes_on = text && in_paragraph && !json_object_get(view, "apart");
        hy_append_format(out, "%s%s",
                         goes_on        ? " "
                         : in_paragraph ? "</p>\n"
                                        : "",
                         text && !goes_on ? "<p>" : "");
        hy_append_abridged(out, hy_json_string(view, "text"), HY_LONGEST_PARAGRAPH);
        append_view(out, view, !begin);
        in_paragraph = text;
    }
    hy_append(out, in_paragraph ? "</p>\n" : "");
}

/* Words and tables come first, then the figures side by side, and last what is folded away. */
static void append_section(hy_text *out, const json_t *views, size_t begin, size_t end) {
    append_unfolded(out, views, begin, end);
    for (int small = 0; small < 2; small++) {
        hy_append(out, small ? "<div class=\"multiples\">" : "<div class=\"figures\">");
        for (size_t i = begin; i < end; i++)
            if (out->bytes.count < FULL && is_shown(json_array_get(views, i), "figure") &&
                json_is_true(json_object_get(json_array_get(views, i), "small")) == small)
                hy_present_figure(json_array_get(views, i), out);
        hy_append(out, "</div>\n");
    }
    if (out->bytes.count >= FULL)
        hy_append(out, "<p class=\"aside\">The page has no room for more figures.</p>\n");
    for (size_t i = begin; i < end; i++)
        if (is_folded(json_array_get(views, i)))
            append_view(out, json_array_get(views, i), false);
}

static void append_contents(hy_text *out, const json_t *views) {
    hy_append(out, "<nav aria-label=\"Contents\">");
    for (size_t i = 0; i < json_array_size(views); i++) {
        if (!hy_view_is(json_array_get(views, i), "heading"))
            continue;
        hy_append_format(out, "<a href=\"#part-%zu\">", i);
        hy_append_markup(out, hy_json_string(json_array_get(views, i), "title"));
        hy_append(out, "</a>");
    }
    hy_append(out, "</nav>\n");
}

void hy_present_page(const json_t *views, hy_text *out) {
    const char *title = hy_view_is(json_array_get(views, 0), "title")
                            ? hy_json_string(json_array_get(views, 0), "title")
                            : "hyalo";
    hy_append(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n");
    append_element(out, "title", title);
    hy_append_format(out, "<style>\n%s</style></head>\n<body><main>\n<section%s>", hy_page_css,
                     hy_view_is(json_array_get(views, 0), "title") ? " class=\"opening\"" : "");
    bool folded = false, has_panel = false;
    for (size_t begin = 0, end = 0; end <= json_array_size(views); end++) {
        const json_t *view = json_array_get(views, end);
        has_panel |= hy_view_is(view, "what_if");
        if (view && !hy_view_is(view, "heading"))
            continue;
        append_section(out, views, begin, end);
        if (view && !begin)
            append_contents(out, views);
        hy_append(out, folded ? "</details></section>\n" : "</section>\n");
        if (view) {
            folded = json_is_true(json_object_get(view, "folded"));
            hy_append_format(out, "<section id=\"part-%zu\">%s", end,
                             folded ? "<details><summary>" : "");
            append_element(out, "h2", hy_json_string(view, "title"));
            hy_append(out, folded ? "</summary>" : "");
        }
        begin = end + 1;
    }
    hy_append_format(out,
                     "</main><footer>Made by hyalo " HY_VERSION
                     "</footer>\n<script>\n%s%s%s</script></body></html>\n",
                     hy_page_js, has_panel ? hy_formula_js : "", has_panel ? hy_what_if_js : "");
}

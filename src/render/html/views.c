#include <string.h>

#include "render/html/html.h"

enum { MAX_NODES = 300, DEEPEST_OPEN = 2, LONG_CELL = 40, MANY_COLUMNS = 9 };

static void append_row(hy_text *out, const hy_grid *grid, size_t row) {
    hy_append(out, "<tr>");
    for (size_t j = 0; j < grid->columns; j++) {
        const char *cell = grid->cells[row * grid->columns + j], *element = row ? "td" : "th";
        hy_append_format(out, "<%s%s%s>", element, row ? "" : " scope=\"col\"",
                         strlen(cell) > LONG_CELL ? " class=\"long\""
                         : grid->numeric[j]       ? " class=\"n\""
                                                  : "");
        hy_append_abridged(out, cell, grid->columns > MANY_COLUMNS ? LONG_CELL : HY_LONGEST_CELL);
        hy_append_format(out, "</%s>", element);
    }
    hy_append(out, "</tr>\n");
}

static void open_titled(hy_text *out, const json_t *view) {
    const char *title = hy_json_string(view, "title");
    bool folded = json_object_get(view, "detail");
    if (!folded && !*title)
        return;
    hy_append(out, folded ? "<details class=\"more\"><summary>" : "<h3>");
    hy_append_abridged(out, *title ? title : "The same as a table", HY_LONGEST_CELL);
    hy_append(out, folded ? "</summary>" : "</h3>");
}

static void close_titled(hy_text *out, const json_t *view, size_t shown, size_t count,
                         const char *what) {
    if (shown < count)
        hy_append_format(out, "<p class=\"aside\">These are the first %zu of %zu %s.</p>", shown,
                         count, what);
    hy_append(out, json_object_get(view, "detail") ? "</details>\n" : "\n");
}

void hy_append_html_table(hy_text *out, const json_t *view) {
    HY_SCRATCH(scratch);
    hy_grid grid;
    if (!hy_grid_of(out->run, &scratch, view, &grid))
        return;
    size_t shown = HY_MIN(grid.rows - 1, HY_MAX_LINES);
    open_titled(out, view);
    hy_append_format(out, "<div class=\"scroll\" tabindex=\"0\"><table%s><thead>",
                     grid.columns > MANY_COLUMNS ? " class=\"dense\"" : "");
    append_row(out, &grid, 0);
    hy_append(out, "</thead><tbody>");
    for (size_t row = 1; row <= shown; row++)
        append_row(out, &grid, row);
    hy_append(out, "</tbody></table></div>");
    close_titled(out, view, shown, grid.rows - 1, "rows");
}

static void append_node(hy_text *out, const json_t *node, bool root) {
    HY_SCRATCH(scratch);
    hy_append_abridged(out, root ? "all rows" : hy_json_string(node, "condition"),
                       HY_LONGEST_CELL / 2);
    hy_append(out, "<span>");
    hy_append_abridged(out, hy_node_text(out->run, &scratch, node), HY_LONGEST_CELL);
    hy_append(out, "</span>");
}

void hy_append_html_tree(hy_text *out, const json_t *view) {
    const json_t *nodes = json_object_get(view, "rows");
    size_t shown = HY_MIN(json_array_size(nodes), MAX_NODES);
    hy_append(out, "<h3>The tree, branch by branch</h3>");
    hy_append(out, "<div class=\"scroll\"><div class=\"branches\">");
    for (size_t i = 0; i < shown; i++) {
        const json_t *node = json_array_get(nodes, i);
        json_int_t depth = json_integer_value(json_object_get(node, "depth")),
                   next = i + 1 < shown ? json_integer_value(json_object_get(
                                              json_array_get(nodes, i + 1), "depth"))
                                        : 0;
        hy_append(out, next <= depth           ? "<div>"
                       : depth <= DEEPEST_OPEN ? "<details open><summary>"
                                               : "<details><summary>");
        append_node(out, node, !depth);
        hy_append(out, next <= depth ? "</div>\n" : "</summary>\n");
        hy_append_repeated(out, "</details>", next < depth ? (size_t)(depth - next) : 0);
    }
    hy_append(out, "</div></div>");
    close_titled(out, view, shown, json_array_size(nodes), "nodes");
}

void hy_append_html_cases(hy_text *out, const json_t *view) {
    HY_SCRATCH(scratch);
    hy_text text = hy_text_new(out->run, &scratch);
    hy_present_text(view, &text);
    hy_append(out, "<pre>");
    for (const char *line = hy_text_string(&text), *end; (end = strchr(line, '\n'));
         line = end + 1) {
        HY_SCRATCH(own);
        hy_append_markup(out, hy_format(out->run, &own, "%.*s", (int)(end - line), line));
        hy_append(out, "\n");
    }
    hy_append(out, "</pre>\n");
}

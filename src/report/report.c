#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

hy_report *hy_report_new(hy_run *run) {
    hy_report *report = malloc(sizeof *report);
    if (report)
        *report = (hy_report){json_object(), json_array(), run->call->context.figures};
    if (report && report->data && report->views)
        return report;
    hy_report_free(report);
    hy_out_of_memory(run);
    return NULL;
}

void hy_report_free(hy_report *report) {
    if (report) {
        json_decref(report->data);
        json_decref(report->views);
    }
    free(report);
}

hy_status hy_run_end_with_report(hy_run *run, hy_report **report) {
    if (report && !hy_ok(run)) {
        hy_report_free(*report);
        *report = NULL;
    }
    return hy_run_end(run);
}

static const json_t *member_of(const json_t *value, const char *key, size_t length) {
    if (!json_is_array(value))
        return json_object_getn(value, key, length);
    return length && strspn(key, "0123456789") == length
               ? json_array_get(value, strtoull(key, NULL, 10))
               : NULL;
}

/* A key may hold dots itself, so each dot is tried in turn as its end. The depth is the report's.
 */
static const json_t *value_at(const json_t *value, const char *path) { // NOLINT(misc-no-recursion)
    for (size_t length = strcspn(path, ".");; length += 1 + strcspn(path + length + 1, ".")) {
        const json_t *member = member_of(value, path, length);
        if (!path[length])
            return member;
        const json_t *found = member ? value_at(member, path + length + 1) : NULL;
        if (found)
            return found;
    }
}

double hy_report_number(const hy_report *report, const char *path) {
    return hy_json_number(value_at(report->data, path));
}

json_t *hy_add_view(hy_run *run, hy_report *report, const char *kind, const char *title,
                    json_t *rows) {
    json_t *view = hy_put_object(run, report->views, NULL);
    hy_put_string(run, view, "kind", kind);
    hy_put_string(run, view, "title", title);
    if (rows)
        hy_put(run, view, "rows", json_incref(rows));
    return view;
}

void hy_view_text(hy_run *run, hy_report *report, const char *format, ...) {
    HY_SCRATCH(scratch);
    hy_text text = hy_text_new(run, &scratch);
    va_list arguments;
    va_start(arguments, format);
    hy_append_formatted(&text, format, arguments);
    va_end(arguments);
    /* A file's name may be any bytes, and presenters escape those that are not UTF-8. */
    hy_put(run, hy_add_view(run, report, "text", NULL, NULL), "text",
           json_string_nocheck(hy_text_string(&text)));
}

void hy_view_table(hy_run *run, hy_report *report, const char *title, json_t *rows,
                   const char *columns) {
    json_t *view = hy_add_view(run, report, "table", title, rows);
    json_t *keys = hy_put_array(run, view, "keys"), *headings = hy_put_array(run, view, "headings");
    while (*columns) {
        size_t length = strcspn(columns, "|"), key_length = strcspn(columns, ":|");
        size_t heading = key_length < length ? key_length + 1 : 0;
        bool used = false;
        for (size_t i = 0; i < json_array_size(rows) && !used; i++) {
            const json_t *cell = json_object_getn(json_array_get(rows, i), columns, key_length);
            used = cell && !json_is_null(cell);
        }
        if (used) {
            hy_put(run, keys, NULL, json_stringn(columns, key_length));
            hy_put(run, headings, NULL, json_stringn(columns + heading, length - heading));
        }
        columns += length + (columns[length] == '|');
    }
}

void hy_view_matrix(hy_run *run, hy_report *report, const char *title, json_t *row_labels,
                    json_t *column_labels, json_t *cells) {
    json_t *view = hy_add_view(run, report, "matrix", title, cells);
    if (row_labels)
        hy_put(run, view, "labels", json_incref(row_labels));
    hy_put(run, view, "headings", json_incref(column_labels));
}

void hy_view_tree(hy_run *run, hy_report *report, const char *title, json_t *nodes) {
    hy_add_view(run, report, "tree", title, nodes);
}

void hy_view_cases(hy_run *run, hy_report *report, json_t *cases) {
    hy_add_view(run, report, "cases", NULL, cases);
}

json_t *hy_view_rows(hy_run *run, hy_report *report) {
    return hy_put_array(run, hy_add_view(run, report, "storage", NULL, NULL), "rows");
}

void hy_view_significant_digits(hy_run *run, hy_report *report) {
    hy_put_bool(run, json_array_get(report->views, json_array_size(report->views) - 1),
                "significant", true);
}

void hy_view_as_detail(hy_run *run, hy_report *report) {
    hy_put_bool(run, json_array_get(report->views, json_array_size(report->views) - 1), "detail",
                true);
}

size_t hy_report_figures(const hy_report *report) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(report->views); i++)
        count += hy_view_is(json_array_get(report->views, i), "figure") &&
                 hy_view_has_content(json_array_get(report->views, i));
    return count;
}

bool hy_view_is(const json_t *view, const char *kind) {
    return strcmp(hy_json_string(view, "kind"), kind) == 0;
}

/* Bars that all have no length show nothing. */
static bool is_blank(const json_t *view) {
    const json_t *rows = json_object_get(view, "rows");
    HY_TRY(strcmp(hy_json_string(view, "form"), "bars") == 0 &&
           !json_is_true(json_object_get(view, "dots")));
    for (size_t i = 0; i < json_array_size(rows); i++)
        HY_TRY(hy_json_number(json_object_get(json_array_get(rows, i), "value")) == 0);
    return true;
}

bool hy_view_has_content(const json_t *view) {
    return !is_blank(view) && !hy_view_is(view, "storage") &&
           (!json_object_get(view, "rows") || json_array_size(json_object_get(view, "rows")));
}

/* A summary as data. `data` is what --json prints. `views` lists how to show it to a person, in
 * terms that know no method, so presenters and methods never meet. */
#ifndef HY_REPORT_REPORT_H
#define HY_REPORT_REPORT_H

#include "core/json.h"
#include "hyalo/report.h"

struct hy_report {
    json_t *data, *views;
    bool draws; /* figures are wanted (see figure.h) */
};

/* NULL with the run failed if memory is short. */
hy_report *hy_report_new(hy_run *run);

/* Frees *report and sets it to NULL if the run has failed, then ends the run. */
hy_status hy_run_end_with_report(hy_run *run, hy_report **report);

/* Where a part of a longer report goes: its data under `key`, and its views in turn. */
static inline hy_report hy_part_of(hy_run *run, const hy_report *report, const char *key) {
    return (hy_report){hy_put_object(run, report->data, key), report->views, report->draws};
}

/* A view of any kind. `title` and `rows` may be NULL. */
json_t *hy_add_view(hy_run *run, hy_report *report, const char *kind, const char *title,
                    json_t *rows);

/* A paragraph. */
void hy_view_text(hy_run *run, hy_report *report, const char *format, ...) HY_PRINTF(3, 4);

/* A table with a row for each object in `rows`. `columns` reads "key:Heading|key|...". A column
 * that no row has a value for is left out. */
void hy_view_table(hy_run *run, hy_report *report, const char *title, json_t *rows,
                   const char *columns);

/* A table of `cells`, an array of arrays, with arrays of labels along the top and, unless NULL,
 * down the side. */
void hy_view_matrix(hy_run *run, hy_report *report, const char *title, json_t *row_labels,
                    json_t *column_labels, json_t *cells);

/* Marks the last table or matrix as holding amounts of any size, not shares. */
void hy_view_significant_digits(hy_run *run, hy_report *report);

/* Marks the last table or matrix as one that a page may fold away, since a figure says the same or
 * few readers need it. */
void hy_view_as_detail(hy_run *run, hy_report *report);

/* A tree, from `nodes` in depth-first order. Each has depth, condition, rows, impurity, prediction
 * and leaf, and may have counts (by label), deviation, and hidden (the leaves not shown below it).
 */
void hy_view_tree(hy_run *run, hy_report *report, const char *title, json_t *nodes);

/* Explained rows. Each has row, prediction and reasons (objects with text or column, and perhaps
 * value), and may have probability and basis (a phrase). Where the reasons have amounts, it also
 * has score, which is base plus the amounts; base_is, a phrase; and for a classifier score_for. */
void hy_view_cases(hy_run *run, hy_report *report, json_t *cases);

/* A long report also has these, which hy_add_view makes:
 * - "title", with the page's title and `tiles` to set out large, each a value and a label;
 * - "heading", with a title, and `folded` if its section starts closed;
 * - "what_if", with the `panel` that render/html/what_if.js reads;
 * - "list", with rows of sentences, perhaps a title, and `warns` if they are warnings;
 * - "code", with rows that are lines to type. */

/* An array for a view's own use, which lives as long as the report and is not part of its data. */
json_t *hy_view_rows(hy_run *run, hy_report *report);

/* ---- For presenters ---- */

bool hy_view_is(const json_t *view, const char *kind);
bool hy_view_has_content(const json_t *view);

#endif

/* The held-out rows that the chosen model got most wrong. */
#include "analysis/analysis.h"
#include "pipeline/disclosure.h"

enum { MAX_LISTED = 10, MAX_COLUMNS = 4 };

/* The lead of the predicted class over the actual one, or the size of the error; minus infinity if
 * the class is right. Under a threshold or costs, a lead may be negative. */
static double wrongness(const hy_data *truth, const hy_prediction *prediction, size_t row) {
    const double *own = hy_outputs_at(prediction, row);
    if (!truth->classes)
        return fabs(truth->values[row] - own[0]);
    size_t predicted = hy_label_at(prediction, row);
    return predicted == (size_t)truth->classes[row] ? -INFINITY
                                                    : own[predicted] - own[truth->classes[row]];
}

static void put_cell(hy_run *run, json_t *line, const hy_column *column, size_t row) {
    HY_SCRATCH(scratch);
    if (column->type == HY_NUMBER || hy_is_missing(column, row))
        hy_put_number(run, line, NULL, hy_has_levels(column) ? NAN : hy_number_at(column, row));
    else
        hy_put_string(run, line, NULL, hy_cell_text(run, &scratch, column, row));
}

static void put_prediction(hy_run *run, const hy_outcome *o, size_t i, json_t *line) {
    const hy_data *truth = &o->evaluation.truth;
    const hy_prediction *predicted = o->chosen->trial.predicted;
    const double *own = hy_outputs_at(predicted, i);
    if (!truth->classes) {
        hy_put_number(run, line, NULL, truth->values[i]);
        hy_put_number(run, line, NULL, own[0]);
        hy_put_number(run, line, NULL, truth->values[i] - own[0]);
        return;
    }
    hy_put_string(run, line, NULL, truth->target.labels.items[truth->classes[i]]);
    hy_put_string(run, line, NULL, truth->target.labels.items[hy_label_at(predicted, i)]);
    hy_put_number(run, line, NULL, rint(1000 * own[hy_label_at(predicted, i)]) / 1000);
}

/* The most important of those that may be shown. Returns how many. */
static size_t choose_columns(hy_run *run, hy_arena *arena, const hy_outcome *o,
                             hy_column shown[MAX_COLUMNS]) {
    const hy_table *x = o->problem.data.x;
    size_t count = 0;
    for (size_t k = 0; k < x->columns.count && count < MAX_COLUMNS; k++) {
        const hy_column *column = &x->columns.items[o->by_importance[k].index];
        count += column->type != HY_TEXT && !hy_is_identifying(run, x, column) &&
                 hy_mask_rare_levels(run, arena, x, column, &shown[count]);
    }
    return count;
}

size_t hy_view_mistakes(hy_run *run, const hy_outcome *o, hy_report *report) {
    HY_SCRATCH(scratch);
    const hy_data *truth = &o->evaluation.truth;
    const hy_folds *folds = &o->evaluation.folds;
    hy_column shown[MAX_COLUMNS];
    size_t rows = folds->starts[folds->per_repeat], wrong = 0, label = 0,
           columns = choose_columns(run, &scratch, o, shown);
    const char *asked = o->problem.options.label;
    const hy_column *naming = asked && hy_find_column(run, o->problem.table, asked, &label)
                                  ? &o->problem.table->columns.items[label]
                                  : NULL;
    double *keys = HY_NEW(run, &scratch, double, rows);
    for (size_t i = 0; keys && i < rows; i++) {
        keys[i] = -wrongness(truth, o->chosen->trial.predicted, i);
        wrong += truth->classes ? keys[i] < INFINITY : keys[i] < 0;
    }
    const hy_ranked *order = keys ? hy_rank_new(run, &scratch, keys, rows) : NULL;
    if (!order || !wrong) {
        hy_view_text(run, report, "It made none on the rows that it did not learn from.");
        return 0;
    }
    json_t *headings = hy_put_strings(
               run, hy_view_rows(run, report), NULL,
               (hy_strings){(const char *[]){"row", "actual", "predicted",
                                             !truth->classes ? "actual less predicted"
                                             : o->chosen->trial.predicted->kind == HY_SCORES
                                                 ? "score"
                                                 : "probability"},
                            4}),
           *cells = hy_view_rows(run, report),
           *listed = hy_put_array(run, report->data, "worst_rows");
    if (naming)
        hy_put_string(run, headings, NULL, naming->name);
    for (size_t k = 0; k < columns; k++)
        hy_put_string(run, headings, NULL, shown[k].name);
    for (size_t place = 0; place < HY_MIN(wrong, MAX_LISTED); place++) {
        size_t i = order[place].index;
        json_t *line = hy_put_array(run, cells, NULL);
        hy_put_count(run, listed, NULL, (size_t)truth->source_rows[i] + 1);
        hy_put_count(run, line, NULL, (size_t)truth->source_rows[i] + 1);
        put_prediction(run, o, i, line);
        if (naming)
            hy_put_string(run, line, NULL,
                          hy_cell_text(run, &scratch, naming, truth->source_rows[i]));
        for (size_t k = 0; k < columns; k++)
            put_cell(run, line, &shown[k], folds->rows[i]);
    }
    hy_view_text(run, report,
                 "%s Each was predicted by a fit that had not seen it. Such rows are often "
                 "mislabelled or unusual, and are worth checking.",
                 truth->classes ? hy_format(run, &scratch, "It got %s of %s rows wrong%s.",
                                            hy_grouped(wrong).text, hy_grouped(rows).text,
                                            wrong > MAX_LISTED ? ", and was surest of these" : "")
                                : "These are its largest errors.");
    hy_view_matrix(run, report, NULL, NULL, headings, cells);
    hy_view_significant_digits(run, report);
    return (size_t)truth->source_rows[order->index] + 1;
}

/* Whether the model is as good for some rows as for others, by its chief columns. */
#include "analysis/analysis.h"
#include "core/names.h"
#include "inspect/effects.h"
#include "pipeline/disclosure.h"
#include "report/colouring.h"
#include "table/levels.h"

enum { MAX_TABLES = 2, MAX_GROUPS = 12, MIN_ROWS = 10 };

bool hy_list_held_out(hy_run *run, hy_arena *arena, const hy_outcome *o, hy_outcomes_by_row *out) {
    static const char *names[] = {"actual", "predicted"};
    const hy_data *truth = &o->evaluation.truth;
    const hy_prediction *predicted = o->chosen->trial.predicted;
    hy_strings labels = truth->target.labels;
    size_t rows = truth->x->rows;
    double *actual = HY_NEW(run, arena, double, rows), *expected = HY_NEW(run, arena, double, rows);
    bool chances = predicted->kind == HY_PROBABILITIES &&
                   !hy_mixes_outputs(&o->chosen->trial, o->evaluation.folds.count);
    HY_TRY(actual && expected);
    for (size_t i = 0; i < rows; i++) {
        size_t label = labels.count == 2 ? truth->positive
                       : labels.count    ? hy_label_at(predicted, i)
                                         : 0;
        actual[i] = labels.count ? (size_t)truth->classes[i] == label : truth->values[i];
        expected[i] = labels.count && !chances ? hy_label_at(predicted, i) == label
                                               : hy_outputs_at(predicted, i)[label];
    }
    *out = (hy_outcomes_by_row){
        .axis = labels.count == 2 ? hy_format(run, arena, "share of %s",
                                              hy_class_phrase(run, arena, truth->target.name,
                                                              labels.items[truth->positive]))
                : labels.count    ? "share that it gets right"
                                  : hy_format(run, arena, "mean %s", truth->target.name),
        .names = {names, labels.count > 2 && !chances ? 1 : 2},
        .values = {actual, expected},
        .weights = truth->weights};
    return hy_ok(run);
}

typedef struct {
    const hy_outcome *outcome;
    hy_outcomes_by_row held_out;
    hy_metric metric;
    hy_report *section;
} grouping;

static bool add_group(hy_run *run, const grouping *g, const char *name, const uint32_t *rows,
                      size_t count, json_t *cells) {
    HY_SCRATCH(scratch);
    const hy_data *truth = &g->outcome->evaluation.truth;
    const hy_prediction *predicted =
        hy_take_predicted_rows(run, &scratch, g->outcome->chosen->trial.predicted, rows, count);
    double sums[2] = {0}, weight = 0;
    hy_data own;
    hy_scores scores;
    HY_TRY(predicted && hy_take_data(run, &scratch, truth, rows, count, false, &own));
    for (size_t i = 0; i < count; i++) {
        weight += hy_weight_at(&own, i);
        for (size_t k = 0; k < 2; k++)
            sums[k] += hy_weight_at(&own, i) * g->held_out.values[k][rows[i]];
    }
    HY_TRY(hy_compute_scores(run, &own, predicted, 0, count, &scores));
    json_t *line = hy_put_strings(run, cells, NULL, HY_STRINGS(name, hy_grouped(count).text));
    for (size_t k = 0; truth->target.labels.count <= 2 && k < 2; k++)
        hy_put_string(
            run, line, NULL,
            (truth->classes ? hy_percent : hy_amount_text)(run, &scratch, sums[k] / weight));
    hy_put_string(run, line, NULL, hy_score_text(run, &scratch, g->metric, scores.of[g->metric]));
    return hy_ok(run);
}

/* `codes` has a group, or a negative number, for each held-out row. */
static bool view_groups(hy_run *run, const grouping *g, const char *column, hy_strings names,
                        const int32_t *codes, size_t min_rows) {
    HY_SCRATCH(scratch);
    const hy_folds *folds = &g->outcome->evaluation.folds;
    const char *metric = hy_metrics[g->metric].title;
    size_t rows = folds->starts[folds->per_repeat];
    uint32_t *listed = HY_NEW(run, &scratch, uint32_t, rows);
    json_t *cells = hy_view_worded_table(
        run, g->section, hy_format(run, &scratch, "By %s", hy_quoted(run, &scratch, column)),
        g->outcome->problem.data.target.labels.count > 2
            ? HY_STRINGS(column, "rows", metric)
            : HY_STRINGS(column, "rows", g->held_out.axis, "predicted", metric));
    for (size_t group = 0; listed && group <= names.count; group++) {
        size_t count = 0;
        for (uint32_t i = 0; i < rows; i++)
            if (group < names.count ? codes[i] == (int32_t)group : codes[i] < 0)
                listed[count++] = i;
        HY_TRY(count < min_rows ||
               add_group(run, g, group < names.count ? names.items[group] : "(missing)", listed,
                         count, cells));
    }
    return hy_ok(run);
}

/* A column of the user's table, for the held-out rows alone. */
static bool take_held_out(hy_run *run, hy_arena *arena, const hy_outcome *o, const char *name,
                          hy_column *column) {
    const hy_data *truth = &o->evaluation.truth;
    size_t index;
    return hy_find_column(run, o->problem.table, name, &index) &&
           hy_copy_column(run, arena, &o->problem.table->columns.items[index], truth->source_rows,
                          truth->x->rows, column);
}

static bool view_asked(hy_run *run, const grouping *g, const char *name) {
    HY_SCRATCH(scratch);
    hy_column column, sorted;
    return take_held_out(run, &scratch, g->outcome, name, &column) &&
           hy_sorted_levels(run, &scratch, &column, g->outcome->evaluation.truth.x->rows,
                            &sorted) &&
           view_groups(run, g, column.name, sorted.levels, sorted.codes,
                       HY_MAX(hy_min_rows_to_show(HY_CATEGORY, sorted.levels.count), 1));
}

static bool view_column(hy_run *run, const grouping *g, const char *name, size_t *tables) {
    HY_SCRATCH(scratch);
    const hy_folds *folds = &g->outcome->evaluation.folds;
    hy_table held_out = {.rows = folds->starts[folds->per_repeat]};
    hy_column column;
    hy_colouring groups;
    HY_TRY(take_held_out(run, &scratch, g->outcome, name, &column));
    hy_view_rates(run, &held_out, &column, &g->held_out, g->section);
    if (*tables >= MAX_TABLES || column.levels.count > MAX_GROUPS)
        return hy_ok(run);
    ++*tables;
    return hy_colour_by(run, &scratch, &column, held_out.rows, &groups) &&
           (!groups.groups ||
            view_groups(run, g, column.name, groups.legend.labels, groups.groups, MIN_ROWS));
}

bool hy_view_by_group(hy_run *run, hy_analysis *a, const hy_outcome *o) {
    HY_SCRATCH(scratch);
    const json_t *effects = json_object_get(a->report->data, "effects");
    const char *asked = o->problem.options.by;
    size_t count = o->evaluation.truth.x->rows < HY_MIN_ROWS_FOR_RATES
                       ? 0
                       : HY_MIN(json_array_size(effects), HY_CHIEF_EFFECTS),
           tables = asked ? MAX_TABLES : 0;
    grouping g = {o, .metric = hy_leading_metric(run, o), .section = hy_section(a, HY_SUBGROUPS)};
    if (!count && !asked)
        return true;
    hy_view_text(run, g.section,
                 "These compare what happened with what was predicted for rows that the model had "
                 "not seen. Where the two part, it is off for that whole group.");
    HY_TRY(hy_list_held_out(run, &scratch, o, &g.held_out) &&
           (!asked || view_asked(run, &g, asked)));
    for (size_t i = 0; i < count; i++)
        HY_TRY(view_column(run, &g, hy_json_string(json_array_get(effects, i), "column"), &tables));
    return true;
}

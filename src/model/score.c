/* hy_score. */
#include <string.h>

#include "core/names.h"
#include "model/evaluate.h"
#include "table/levels.h"

typedef struct {
    const char *target, *weight, *positive;
    int metric;
    int64_t seed;
    bool importance;
} score_options;

static const hy_param score_params[] = {
    {HY_PARAM(score_options, target, HY_STRING)},
    {HY_PARAM(score_options, weight, HY_STRING)},
    {HY_PARAM(score_options, positive, HY_STRING)},
    {HY_PARAM(score_options, metric, HY_CHOICE), .words = "auto|" HY_METRIC_WORDS},
    {HY_PARAM(score_options, importance, HY_BOOL)},
    {HY_PARAM(score_options, seed, HY_INTEGER)},
    {0},
};

static bool find_target(hy_run *run, const hy_model *model, const hy_table *table,
                        const char *given, size_t *index) {
    HY_SCRATCH(scratch);
    if (given)
        return hy_find_column(run, table, given, index);
    const char *name = model->target.name;
    const int32_t *found = hy_locate_columns(run, &scratch, table, (hy_strings){&name, 1});
    HY_TRY(found);
    *index = (size_t)*found;
    HY_REQUIRE(*found >= 0, run, HY_BAD_DATA,
               "%s has no column '%.80s' to score against; --target names another",
               hy_table_title(table), model->target.name);
    return true;
}

/* Classes that the model never met are added after its own, and it gets each such row wrong. */
static bool match_classes(hy_run *run, hy_pool *pool, const hy_table *table,
                          const hy_column *target, const uint32_t *rows, size_t count,
                          hy_data *truth) {
    hy_strings known = truth->target.labels;
    hy_column kept, matched;
    HY_TRY(hy_copy_column(run, pool, target, rows, count, &kept) &&
           hy_match_levels(run, pool, &kept, count, known, table->sameness, &matched));
    hy_dictionary labels = {0};
    int32_t *classes = (int32_t *)matched.codes;
    size_t strangers = 0, first = 0;
    HY_TRY(hy_dictionary_fill(run, pool, &labels, known));
    for (size_t i = 0; i < count && hy_dictionary_size(&labels) <= HY_MOST_CLASSES; i++) {
        if (classes[i] != HY_UNSEEN)
            continue;
        const char *label = hy_cell_text(run, pool, &kept, i);
        classes[i] = hy_dictionary_add(run, pool, &labels, label, strlen(label));
        first = strangers++ ? first : i;
    }
    const char *example = hy_cell_text(run, pool, &kept, first);
    if (strangers == count || hy_dictionary_size(&labels) > HY_MOST_CLASSES)
        return hy_refuse_cell(
            run, table, target, rows[first],
            hy_format(run, pool,
                      "is not one of the model's classes, and nor are the labels after it; %s",
                      hy_suggest(run, pool, known, example)));
    if (strangers)
        hy_note(run, "%zu row%s of a class not seen in training, such as '%.80s', scored as wrong",
                strangers, hy_plural(strangers), example);
    truth->classes = classes;
    return hy_ok(run) && hy_dictionary_strings(run, pool, &labels, &truth->target.labels);
}

/* Over the model's own columns, as the rest of the table does not reach it. */
static bool report_importance(hy_run *run, const hy_model *model, const hy_table *table,
                              hy_data test, hy_report *report) {
    HY_SCRATCH(scratch);
    double *drops = HY_NEW(run, &scratch, double, model->inputs->columns.count);
    HY_TRY(drops && (test.x = hy_match_columns(run, &scratch, model->inputs, table)) &&
           hy_permutation_drops(run, model, &test, test.x, 0, drops));
    hy_report_drops(run, &test, drops, "Importance", report, report->data);
    return hy_ok(run);
}

static bool score(hy_run *run, const hy_model *model, const hy_table *table, hy_options options,
                  hy_report *report) {
    HY_SCRATCH(scratch);
    score_options chosen = {0};
    hy_table shape = {0};
    bool classes = model->target.task == HY_CLASSIFICATION;
    hy_data truth = {&shape, model->target};
    uint32_t *rows;
    size_t index;
    HY_REQUIRE(!hy_final_stage(model)->method->assign, run, HY_BAD_USAGE,
               "a clustering has no target to be scored on; `hyalo cluster --target` compares one "
               "with known labels");
    HY_TRY(report && hy_parse_options(run, &scratch, score_params, options, &chosen) &&
           hy_require_predictor(run, model) && hy_choose_metric(run, chosen.metric, &truth) &&
           find_target(run, model, table, chosen.target, &index));
    truth.seed = (uint64_t)chosen.seed;
    const hy_column *target = &table->columns.items[index];
    HY_TRY(hy_usable_rows(run, &scratch, table, target, chosen.weight, &rows, &shape.rows,
                          &truth.weights) &&
           hy_choose_positive(run, chosen.positive, &truth));
    if (classes)
        HY_TRY(match_classes(run, &scratch, table, target, rows, shape.rows, &truth));
    else
        HY_TRY(truth.values = hy_target_values(run, &scratch, table, target, rows, shape.rows));

    size_t width = hy_output_width(&model->target), new_width = hy_output_width(&truth.target);
    const hy_table *kept = hy_keep_rows(run, &scratch, table, rows, shape.rows);
    HY_TRY(kept);
    const double *outputs =
        hy_outputs_for(run, &scratch, model, hy_prepare_rows(run, &scratch, model, kept));
    hy_scores scores;
    outputs =
        hy_widen(run, &scratch, outputs, width, new_width, shape.rows, hy_gives_scores(model));
    HY_TRY(outputs &&
           hy_compute_scores(run, &truth, (hy_predicted){outputs, false, hy_gives_scores(model)}, 0,
                             shape.rows, &scores));

    json_t *shown = hy_view_rows(run, report);
    hy_put_target(run, report->data, &truth.target);
    hy_put_count(run, report->data, "rows", shape.rows);
    hy_put_string(run, report->data, "model", hy_final_stage(model)->method->name);
    hy_put_scores(run, report->data, truth.target.task, &scores);
    hy_put(run, shown, NULL, json_incref(report->data));
    hy_view_text(run, report, "Predicting %s on %zu row%s of %s.", model->target.name, shape.rows,
                 hy_plural(shape.rows), hy_table_title(table));
    hy_report_baseline(run, &truth,
                       hy_widen(run, &scratch, model->prior, width, new_width, 1, false),
                       report->data, shown);
    hy_view_scores(run, &truth, report, report->data, shown);
    hy_report_confusion(run, &truth, outputs, "Confusion", report, report->data);
    truth.source_rows = rows;
    hy_view_predictions(run, &truth, (hy_predicted){outputs, false, hy_gives_scores(model)},
                        hy_final_stage(model)->method->name, report);
    return hy_ok(run) && (!chosen.importance || report_importance(run, model, kept, truth, report));
}

hy_status hy_score(const hy_context *context, const hy_model *model, const hy_table *table,
                   hy_options options, hy_report **report, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    *report = hy_report_new(&run);
    score(&run, model, table, options, *report);
    return hy_run_end_with_report(&run, report);
}

/* hy_show and hy_explain. */
#include <string.h>

#include "core/date.h"
#include "core/sort.h"
#include "method/figure.h"
#include "methods/methods.h"
#include "model/evaluate.h"
#include "model/sketch.h"

static void put_stage(hy_run *run, const hy_fitted *stage, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    hy_put_string(run, object, "method", stage->method->name);
    hy_put_params(run, hy_put_object(run, object, "parameters"), stage->method->params,
                  stage->params);
    stage->method->summarise(run, stage, options, report, object);
}

static void put_tuning(hy_run *run, const hy_tuning *tuning, hy_report *report) {
    HY_SCRATCH(scratch);
    const char *metric = hy_metrics[tuning->metric].name,
               *chosen = tuning->labels.items[tuning->chosen];
    json_t *object = hy_put_object(run, report->data, "tuning");
    hy_put_string(run, object, "chosen", chosen);
    hy_put_string(run, object, "metric", metric);
    hy_put_count(run, object, "folds", tuning->folds);
    json_t *rows = hy_put_array(run, object, "candidates");
    for (size_t i = 0; i < tuning->labels.count; i++) {
        json_t *row = hy_put_object(run, rows, NULL);
        hy_put_string(run, row, "values", tuning->labels.items[i]);
        hy_put_number(run, row, metric, tuning->scores[i]);
    }
    hy_view_table(run, report,
                  hy_format(run, &scratch,
                            "Tuned to %s by %zu inner folds, whose best score flatters it", chosen,
                            tuning->folds),
                  rows, hy_format(run, &scratch, "values|%s", metric));
}

void hy_summarise_model(hy_run *run, const hy_model *model, const hy_show_options *options,
                        hy_report *report) {
    const hy_table *inputs = model->inputs;
    size_t features = hy_feature_count(inputs);
    const hy_method *method = hy_final_stage(model)->method;
    hy_view_text(run, report, "Model: %s, %s%s%s %zu column%s, learnt from %zu row%s.",
                 method->name,
                 method->predict  ? "predicting "
                 : method->assign ? "grouping by"
                 : method->embed  ? "mapping"
                                  : "transforming",
                 method->predict ? model->target.name : "", method->predict ? " from" : "",
                 features, hy_plural(features), model->rows, hy_plural(model->rows));
    hy_put_target(run, report->data, &model->target);
    hy_put_count(run, report->data, "rows", model->rows);
    json_t *columns = hy_put_array(run, report->data, "inputs");
    for (size_t j = 0; j < inputs->columns.count; j++) {
        json_t *column = hy_put_object(run, columns, NULL);
        hy_put_string(run, column, "name", inputs->columns.items[j].name);
        hy_put_string(run, column, "type", hy_type_names[inputs->columns.items[j].type]);
    }
    hy_view_sketch(run, model, report);
    put_stage(run, hy_final_stage(model), options, report, report->data);
    if (model->tuning.labels.count)
        put_tuning(run, &model->tuning, report);
    json_t *steps = hy_put_array(run, report->data, "steps");
    for (size_t i = 0; i + 1 < model->stages.count; i++)
        put_stage(run, &model->stages.items[i], options, report, hy_put_object(run, steps, NULL));
}

static const hy_param show_params[] = {
    {HY_PARAM(hy_show_options, depth, HY_INTEGER), "all", "all"},
    {HY_PARAM(hy_show_options, rules, HY_BOOL)},
    {0},
};

static bool show_rules(hy_run *run, const hy_model *model, hy_report *report) {
    HY_SCRATCH(scratch);
    const hy_fitted *last = hy_final_stage(model);
    HY_REQUIRE(last->method->view_rules, run, HY_BAD_USAGE,
               "--rules is for trees and rules, and this model is %s", last->method->name);
    for (const hy_fitted *step = model->stages.items; step < last; step++)
        if (step->method != &hy_pool_method)
            hy_note(run,
                    "the rules are about the columns as the step %s leaves them, which `hyalo "
                    "transform` gives",
                    step->method->name);
    hy_put_string(run, report->data, "method", last->method->name);
    hy_put_target(run, report->data, &model->target);
    hy_fitted shown = *last;
    hy_target target = model->target;
    HY_TRY(target.name = hy_restore_target(run, &scratch, model, NULL, 0));
    shown.target = &target;
    last->method->view_rules(run, &shown, report, report->data);
    return hy_ok(run);
}

hy_status hy_show(const hy_context *context, const hy_model *model, hy_options options,
                  hy_report **report, hy_error *error) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    hy_show_options chosen = {0};
    *report = hy_report_new(&run);
    if (*report && hy_parse_options(&run, &scratch, show_params, options, &chosen) && chosen.rules)
        show_rules(&run, model, *report);
    else if (*report && hy_ok(&run))
        hy_summarise_model(&run, model, &chosen, *report);
    return hy_run_end_with_report(&run, report);
}

typedef struct {
    int64_t row;
} explain_options;

static const hy_param explain_params[] = {
    {HY_PARAM(explain_options, row, HY_INTEGER), .least = 1},
    {0},
};

static void put_prediction(hy_run *run, const hy_model *model, const double *outputs,
                           json_t *entry) {
    const hy_target *target = &model->target;
    if (target->task != HY_CLASSIFICATION) {
        hy_put_number(run, entry, "prediction", outputs[0]);
        return;
    }
    size_t chosen = hy_argmax(outputs, target->labels.count);
    hy_put_string(run, entry, "prediction", target->labels.items[chosen]);
    if (!hy_gives_scores(model))
        hy_put_number(run, entry, "probability", outputs[chosen]);
}

/* Puts the user's own cell beside each reason that names one of the table's columns. */
static void put_values(hy_run *run, const hy_table *table, const hy_dictionary *names,
                       const int32_t *positions, size_t row, json_t *reasons) {
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        json_t *reason = json_array_get(reasons, i);
        const char *name = hy_json_string(reason, "column");
        int32_t position = hy_dictionary_find(names, name, strlen(name));
        position = position < 0 ? position : positions[position];
        const hy_column *column = position < 0 ? NULL : &table->columns.items[position];
        if (column && hy_has_levels(column))
            hy_put_string(run, reason, "value",
                          column->codes[row] < 0 ? NULL : column->levels.items[column->codes[row]]);
        else if (column && column->type == HY_DATE && !hy_is_missing(column, row))
            hy_put_string(run, reason, "value", hy_date_text(hy_number_at(column, row)).text);
        else if (column)
            hy_put_number(run, reason, "value", hy_number_at(column, row));
    }
}

static void draw_chances(hy_run *run, const hy_model *model, const double *outputs, size_t row,
                         hy_report *report) {
    HY_SCRATCH(scratch);
    hy_strings labels = model->target.labels;
    const hy_ranked *order = hy_rank_new(run, &scratch, outputs, labels.count);
    const char *what = hy_gives_scores(model) ? "score" : "probability";
    json_t *bars = hy_view_bars(
        run, report, hy_format(run, &scratch, "Row %zu: the %s of each class", row, what),
        (hy_axis){what}, false);
    for (size_t i = 0; order && i < HY_MIN(labels.count, HY_MOST_BARS); i++) {
        size_t own = order[labels.count - 1 - i].index;
        hy_add_bar(run, bars,
                   (hy_bar){labels.items[own], outputs[own],
                            own == hy_argmax(outputs, labels.count) ? 0 : HY_NO_GROUP});
    }
    if (labels.count > HY_MOST_BARS)
        hy_caption(run, bars, "Only the first %d are drawn.", HY_MOST_BARS);
}

/* Where the reasons are rows or centres, it is their distances that can be drawn. */
static json_t *draw_distances(hy_run *run, const json_t *reasons, size_t row, hy_report *report) {
    HY_SCRATCH(scratch);
    return json_object_get(json_array_get(reasons, 0), "distance")
               ? hy_view_bars_of(run, report,
                                 hy_format(run, &scratch, "Row %zu: what is nearest", row),
                                 "distance", reasons, "text", "distance")
               : NULL;
}

static void draw_cases(hy_run *run, const hy_model *model, const json_t *cases,
                       const double *outputs, size_t first, hy_report *report) {
    enum { MOST_DRAWN = 4 };
    size_t count = json_array_size(cases), width = hy_output_width(&model->target);
    for (size_t i = 0; report->draws && i < HY_MIN(count, MOST_DRAWN); i++) {
        json_t *entry = json_array_get(cases, i),
               *figure = hy_view_steps_of_case(run, report, entry);
        figure =
            figure ? figure
                   : draw_distances(run, json_object_get(entry, "reasons"), first + i + 1, report);
        if (!i && count > MOST_DRAWN)
            hy_caption(run, figure, "The first %d of %s rows are drawn; --row picks another.",
                       MOST_DRAWN, hy_grouped(count).text);
        if (model->target.task == HY_CLASSIFICATION && !hy_final_stage(model)->method->assign)
            draw_chances(run, model, outputs + i * width, first + i + 1, report);
    }
}

static bool explain(hy_run *run, const hy_model *model, const hy_table *table, hy_options options,
                    hy_report *report) {
    enum { BYTES_FOR_A_ROW = 6000 };
    HY_SCRATCH(scratch);
    explain_options chosen = {0};
    hy_dictionary names = {0};
    HY_TRY(report && hy_parse_options(run, &scratch, explain_params, options, &chosen) &&
           hy_require_predictor(run, model));
    HY_REQUIRE((size_t)chosen.row <= table->rows, run, HY_BAD_USAGE,
               "--row %zu is past the end: %s has %zu row%s", (size_t)chosen.row,
               hy_table_title(table), table->rows, hy_plural(table->rows));
    size_t first = chosen.row ? (size_t)chosen.row - 1 : 0;
    HY_TRY(!chosen.row ||
           (table = hy_keep_rows(run, &scratch, table, &(uint32_t){(uint32_t)first}, 1)));
    HY_TRY(hy_afford(run, (double)table->rows * BYTES_FOR_A_ROW, "explaining every row",
                     "--row picks one"));
    const hy_table *prepared = hy_prepare_rows(run, &scratch, model, table);
    const double *outputs = hy_outputs_for(run, &scratch, model, prepared);
    const char *learnt = hy_restore_target(run, &scratch, model, NULL, 0);
    const int32_t *positions =
        hy_locate_columns(run, &scratch, table, hy_column_names(run, &scratch, model->inputs));
    HY_TRY(outputs && learnt && positions &&
           hy_index_columns(run, &scratch, model->inputs, &names));

    hy_put_target(run, report->data, &model->target);
    json_t *cases = hy_put_array(run, report->data, "explanations");
    for (size_t row = 0; row < table->rows && hy_keep_going(run); row++) {
        json_t *entry = hy_put_object(run, cases, NULL);
        hy_put_count(run, entry, "row", first + row + 1);
        put_prediction(run, model, outputs + row * hy_output_width(&model->target), entry);
        if (learnt != model->target.name)
            hy_put_string(run, entry, "score_for", learnt);
    }
    const hy_fitted *method = hy_final_stage(model);
    HY_TRY(hy_ok(run) && method->method->explain(run, method, prepared, cases));
    for (size_t row = 0; row < table->rows && hy_keep_going(run); row++)
        put_values(run, table, &names, positions, row,
                   json_object_get(json_array_get(cases, row), "reasons"));
    hy_view_cases(run, report, cases);
    draw_cases(run, model, cases, outputs, first, report);
    return hy_ok(run);
}

hy_status hy_explain(const hy_context *context, const hy_model *model, const hy_table *table,
                     hy_options options, hy_report **report, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    *report = hy_report_new(&run);
    explain(&run, model, table, options, *report);
    return hy_run_end_with_report(&run, report);
}

/* The report on predicting a target: the work, which the sections then present. */
#include <string.h>

#include "analysis/analysis.h"
#include "core/names.h"
#include "inspect/cautions.h"
#include "inspect/regions.h"
#include "inspect/relations.h"
#include "inspect/row_map.h"
#include "inspect/score_report.h"
#include "inspect/show.h"
#include "pipeline/disclosure.h"
#include "pipeline/sketch.h"

enum {
    MAX_SHUFFLED = 100,
    IMPORTANCE_FOLDS = 5,
    ENOUGH_TESTED = 2000,
    MAX_REFITTED = 3000,
    DEEPEST_LISTED = 7
};

static bool take_sample(hy_run *run, hy_arena *arena, const hy_data *data, size_t max,
                        hy_data *sample) {
    const uint32_t *rows = hy_pick_rows(run, arena, data->x->rows, &max);
    return rows && hy_take_data(run, arena, data, rows, max, true, sample);
}

/* Adds one fold's importances, each times the rows that it was measured on. */
static bool shuffle_in_fold(hy_run *run, const hy_outcome *o, const hy_folds *folds, size_t fold,
                            double *sums, double *rows) {
    HY_SCRATCH(scratch);
    HY_MODEL(model);
    const hy_data *data = &o->problem.data;
    double *importances = HY_NEW(run, &scratch, double, data->x->columns.count);
    hy_data training, held_out, test;
    HY_TRY(importances && hy_split_data(run, &scratch, data, folds, fold, &training, &held_out) &&
           take_sample(run, &scratch, &held_out, ENOUGH_TESTED, &test) &&
           hy_fit_with_outputs(run, &training, &o->problem.preparation, o->chosen->spec, NULL, NULL,
                               &model) &&
           hy_permutation_importances(run, &model, &test, data->x, fold, importances));
    for (size_t j = 0; !isnan(importances[0]) && j < data->x->columns.count; j++)
        sums[j] += importances[j] * (double)test.x->rows;
    *rows += isnan(importances[0]) ? 0 : (double)test.x->rows;
    return true;
}

/* On as few folds as hold enough rows, so that a large table pays for one more fit. */
static bool measure_importance(hy_run *loud, hy_arena *arena, hy_outcome *o) {
    HY_SCRATCH(scratch);
    hy_run quiet = hy_quietly(loud), *run = &quiet;
    const hy_data *data = &o->problem.data;
    size_t columns = data->x->columns.count;
    double *importances = HY_NEW(run, arena, double, columns), rows = 0;
    hy_folds folds;
    o->importances = o->chosen->trial.importances;
    if (o->importances || columns < 2 || columns > MAX_SHUFFLED || data->x->sparse.width)
        return hy_ok(run);
    HY_TRY(importances && hy_inner_folds(run, &scratch, data, IMPORTANCE_FOLDS, 0, &folds));
    for (size_t fold = folds.count; fold-- > 0 && rows < ENOUGH_TESTED;)
        HY_TRY(shuffle_in_fold(run, o, &folds, fold, importances, &rows));
    for (size_t j = 0; j < columns; j++)
        importances[j] /= rows;
    o->importances = rows > 0 ? importances : NULL;
    return true;
}

/* By what shuffling costs, or else by what each says about the target alone. */
static bool rank_columns(hy_run *run, hy_arena *arena, const hy_analysis *a, hy_outcome *o) {
    HY_SCRATCH(scratch);
    const hy_table *x = o->problem.data.x;
    const json_t *associations = json_object_get(a->description, "associations");
    double *keys = HY_NEW(run, &scratch, double, x->columns.count);
    hy_dictionary positions = {0};
    HY_TRY(keys && hy_index_columns(run, &scratch, x, &positions));
    for (size_t j = 0; o->importances && j < x->columns.count; j++)
        keys[j] = -o->importances[j];
    for (size_t i = 0; !o->importances && i < json_array_size(associations); i++) {
        const char *name = hy_json_string(json_array_get(associations, i), "column");
        int32_t j = hy_dictionary_find(&positions, name, strlen(name));
        if (j >= 0)
            keys[j] =
                -hy_json_number(json_object_get(json_array_get(associations, i), "association"));
    }
    return (o->by_importance = hy_rank_new(run, arena, keys, x->columns.count)) != NULL;
}

static bool refit_on_two(hy_run *run, hy_arena *arena, const hy_outcome *o, hy_model *model) {
    hy_data data = o->problem.data, sample;
    hy_table *x = hy_table_like(run, arena, data.x);
    /* Numbers with few values would pile the points up, so they are second choices. */
    for (size_t i = 0, count = data.x->columns.count; x && i < 2 * count && x->columns.count < 2;
         i++) {
        const hy_column *column =
            &data.x->columns.items[o->by_importance[i < count ? i : i - count].index];
        if (!hy_has_levels(column) && !hy_is_identifying(run, data.x, column) &&
            hy_has_few_whole_values(column, x->rows) == (i >= count))
            HY_TRY(HY_PUSH(run, arena, x->columns, *column));
    }
    HY_TRY(x && x->columns.count == 2);
    hy_preparation preparation = o->problem.preparation;
    preparation.steps.count = 0; /* they may name other columns */
    data.x = x;
    return take_sample(run, arena, &data, MAX_REFITTED, &sample) &&
           hy_fit_tuned(run, &sample, &preparation, o->chosen->spec, NULL, model) &&
           hy_keep_sketch(run, &sample, HY_MAX_POINTS / 2, model);
}

/* A model of many columns cannot be drawn, but the same method on its two chief numbers can. */
static void view_two_columns(hy_run *run, const hy_outcome *o, hy_report *report) {
    HY_SCRATCH(scratch);
    HY_MODEL(model);
    hy_attempt attempt;
    bool fitted = refit_on_two(hy_attempt_quietly(&attempt, run), &scratch, o, &model);
    if (!hy_attempt_end(&attempt) || !fitted)
        return;
    model.rows = o->problem.data.x->rows;
    if (o->problem.data.classes &&
        !(o->chosen->pooled.of[HY_BALANCED_ACCURACY] * (double)model.target.labels.count > 1.1))
        return; /* it nearly always gives one answer, so there would be one region */
    hy_caption(run, hy_view_sketch(run, &model, report),
               "For this picture the method was fitted again to just these two columns%s.",
               model.rows > MAX_REFITTED
                   ? hy_format(run, &scratch, " of %s rows", hy_grouped(MAX_REFITTED).text)
                   : "");
}

/* The page has counted the words of any text, so it can check those too. */
static void caution_about_words(hy_run *run, hy_analysis *a, const hy_data *data) {
    HY_SCRATCH(scratch);
    const json_t *first = json_array_get(json_object_get(a->description, "associations"), 0);
    const char *name = hy_json_string(first, "column");
    if (hy_json_number(json_object_get(first, "association")) >= HY_GIVES_AWAY &&
        hy_index_of(hy_column_names(run, &scratch, a->table), name) == HY_NOWHERE)
        hy_add_sentence(run, a->cautions,
                        "A possible leak: the word or feature %s alone gives %s away. If you would "
                        "not have it when you predict, the score is too good.",
                        hy_quoted(run, &scratch, name),
                        hy_quoted(run, &scratch, data->target.name));
}

static bool fit_chosen(hy_run *run, hy_analysis *a, const hy_outcome *o, hy_model *model) {
    hy_problem problem = o->problem;
    problem.options.intervals = true;
    HY_TRY(hy_fit_problem(run, &problem, o->chosen->spec,
                          &(hy_held_out){&o->evaluation.folds, o->chosen->trial.predicted}, model));
    caution_about_words(run, a, &problem.data);
    hy_list_cautions(run, &(hy_findings){&problem, &o->evaluation, o->chosen, model}, a->cautions);
    return hy_ok(run);
}

/* What `cv` and `show` would print. The figures of the scores are in the other sections. */
static bool view_details(hy_run *run, hy_analysis *a, const hy_outcome *o, const char *why) {
    HY_SCRATCH(scratch);
    hy_report *section = hy_section(a, HY_DETAILS), undrawn = {section->data, section->views};
    hy_report_evaluation(run, &o->problem, &o->evaluation, o->chosen, &undrawn,
                         hy_put_object(run, section->data, "cv"));
    if (why)
        hy_view_text(run, section, "%s", why);
    /* Importances that were asked for are listed with the evaluation. */
    const char *title = o->problem.options.importance
                            ? NULL
                            : hy_format(run, &scratch, "Importance to %s", o->chosen->spec->text);
    if (o->importances)
        hy_report_importances(run, &o->problem.data, o->importances, title, section, section->data);
    if (!o->model->sketch.count)
        view_two_columns(run, o, section);
    hy_report part = hy_part_of(run, section, "model");
    hy_summarise_model(run, o->model, &(hy_show_options){.depth = DEEPEST_LISTED, .brief = true},
                       &part);
    return hy_ok(run);
}

static bool map_rows(hy_run *run, hy_analysis *a, const hy_problem *problem,
                     const hy_column *target) {
    HY_SCRATCH(scratch);
    hy_colouring colouring = {{target->name, problem->data.target.labels}, problem->data.classes};
    hy_report *section = hy_section(a, HY_THE_DATA);
    if (a->color || !problem->data.classes)
        HY_TRY(hy_colour_problem(run, &scratch, problem, a->color ? a->color : target, &colouring));
    if (hy_view_row_map(run, problem, true, &colouring, section))
        hy_view_text(run, section,
                     "The map of the rows is made without %s, so where the colours lie apart the "
                     "columns tell "
                     "them apart.",
                     hy_quoted(run, &scratch, target->name));
    return hy_ok(run);
}

static void list_commands(hy_run *run, hy_analysis *a, const hy_outcome *o, size_t worst) {
    HY_SCRATCH(scratch);
    hy_add_command(run, a, "describe", HY_WITH_READING | HY_WITH_TARGET, "");
    hy_add_command(run, a, "cv", HY_WITH_ALL, "");
    /* Asking for the held-out predictions makes `fit` use the same folds, and so give this model.
     */
    hy_add_command(run, a, "fit", HY_WITH_ALL,
                   hy_format(run, &scratch, "%s --predictions held_out.csv -o model.json",
                             o->problem.data.values ? " --intervals" : ""));
    hy_add_sentence(run, a->commands, "hyalo show model.json --plot model.svg");
    hy_add_command(run, a, "explain model.json", HY_WITH_READING,
                   hy_format(run, &scratch, " --row %zu", HY_MAX(worst, 1)));
}

bool hy_analyse_prediction(hy_run *run, hy_analysis *a, hy_table **predictions) {
    HY_SCRATCH(scratch);
    HY_MODEL(model);
    hy_outcome o = {.model = &model};
    const char *why;
    size_t index;
    HY_TRY(hy_pose_problem(run, &scratch, a->table, a->options, HY_TO_PREDICT, &o.problem) &&
           hy_find_column(run, a->table, o.problem.options.target, &index));
    const hy_column *target = o.target = &a->table->columns.items[index];
    hy_put_string(
        run, a->masthead, "title",
        hy_format(run, &scratch, "Predicting %s%s%s", hy_abridged(run, &scratch, target->name, 80),
                  a->table->source ? " in " : "", a->table->source ? a->table->source : ""));
    hy_put_target(run, a->report->data, &o.problem.data.target);
    HY_TRY(hy_race(run, &scratch, &o.problem, &o.evaluation) &&
           hy_analyse_data(run, a, &o.problem, target));
    HY_TRY(o.chosen = hy_choose_result(run, &scratch, &o.problem, &o.evaluation, &why));
    HY_TRY(hy_evaluate_beside(run, &scratch, &o.problem, o.chosen, &o.evaluation));
    hy_put_string(run, a->report->data, "chosen", o.chosen->spec->text);
    HY_TRY(!predictions ||
           hy_held_out_predictions(run, &o.problem, &o.evaluation, o.chosen, predictions));

    HY_TRY(measure_importance(run, &scratch, &o) && rank_columns(run, &scratch, a, &o) &&
           fit_chosen(run, a, &o, &model) && view_details(run, a, &o, why) &&
           hy_view_drivers(run, a, &o) && hy_view_what_if(run, a, &o) &&
           hy_view_decision(run, a, &o) && hy_view_timeline(run, a, &o) &&
           hy_view_models(run, a, &o) && hy_view_by_group(run, a, &o));
    list_commands(run, a, &o,
                  a->shows_rows ? hy_view_mistakes(run, &o, hy_section(a, HY_MISTAKES)) : 0);
    HY_TRY(!a->shows_rows || map_rows(run, a, &o.problem, target));
    hy_state_findings(run, a, &o);
    return hy_ok(run);
}

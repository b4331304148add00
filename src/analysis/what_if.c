/* The what-if panel's content: the model's formula, and a typical row to start from. The page's
 * script (render/html/what_if.js) makes the controls and computes. */
#include "analysis/analysis.h"
#include "boosting/bins.h"
#include "core/names.h"
#include "export/formula_json.h"
#include "export/spellings.h"
#include "methods/methods.h"
#include "pipeline/disclosure.h"
#include "pipeline/output_stages.h"
#include "report/figure.h"
#include "table/levels.h"

enum { MAX_NUMBERS = 60000, MAX_INPUTS = 300, MAX_LEVELS = 200, MAX_ROWS = 5000, DEEPEST = 200 };

#define LEVEL 0.9

static void put_name(hy_run *run, json_t *parent, const char *key, const char *name) {
    HY_SCRATCH(scratch);
    hy_text text = hy_text_new(run, &scratch);
    hy_append_printable(&text, hy_abridged(run, &scratch, name, 80));
    hy_put_string(run, parent, key, hy_text_string(&text));
}

static void put_names(hy_run *run, json_t *parent, const char *key, hy_strings names) {
    json_t *list = hy_put_array(run, parent, key);
    for (size_t i = 0; i < names.count; i++)
        put_name(run, list, NULL, names.items[i]);
}

/* The levels that may be shown, each with its slot. It starts at the commonest among the `typical`
 * rows. */
static void put_levels(hy_run *run, const hy_table *x, const hy_table *typical, size_t j,
                       size_t all_levels, json_t *input) {
    HY_SCRATCH(scratch);
    const hy_column *column = &x->columns.items[j];
    const size_t *counts = hy_level_counts(run, &scratch, column, x->rows),
                 *usual = hy_level_counts(run, &scratch, &typical->columns.items[j], typical->rows);
    size_t count = column->levels.count, start = count, most = 0;
    json_t *levels = hy_put_array(run, input, "levels");
    for (size_t k = 0; counts && usual && k < count && json_array_size(levels) < MAX_LEVELS; k++) {
        if (!counts[k] || counts[k] < hy_min_rows_to_show(HY_CATEGORY, all_levels))
            continue;
        json_t *level = hy_put_array(run, levels, NULL);
        put_name(run, level, NULL, column->levels.items[k]);
        hy_put_count(run, level, NULL, k);
        start = usual[k] > most ? k : start;
        most = HY_MAX(most, usual[k]);
    }
    hy_put_count(run, input, "unseen", count);
    hy_put_count(run, input, "start", start);
}

/* It starts at the median of the `typical` rows. */
static bool put_range(hy_run *run, const hy_table *x, const hy_table *typical, size_t j,
                      json_t *input) {
    HY_SCRATCH(scratch);
    const hy_column *column = &typical->columns.items[j];
    double *values = HY_NEW(run, &scratch, double, typical->rows), median = NAN;
    hy_bins bins = {.feature = j};
    size_t count = 0;
    HY_TRY(values && hy_choose_bins(run, &scratch, &(hy_data){x}, HY_MAX_VALUE_BINS, &bins, 1));
    for (size_t row = 0; row < typical->rows; row++)
        if (!hy_is_missing(column, row))
            values[count++] = hy_number_at(column, row);
    if (count) {
        hy_select(values, NULL, count, count / 2);
        median = hy_round_in_bin(&bins, values[count / 2]);
    }
    hy_put_number(run, input, "start", median);
    hy_put_number(run, input, "low", bins.low);
    hy_put_number(run, input, "high", bins.high);
    hy_put_bool(run, input, "whole", bins.whole);
    hy_put_bool(run, input, "date", column->type == HY_DATE);
    return hy_ok(run);
}

static bool put_inputs(hy_run *run, const hy_analysis *a, const hy_outcome *o, json_t *panel) {
    HY_SCRATCH(scratch);
    const hy_table *own = o->problem.data.x;
    const json_t *effects = json_object_get(a->report->data, "effects");
    size_t count = MAX_ROWS;
    const uint32_t *rows = hy_pick_rows(run, &scratch, own->rows, &count);
    const hy_table *x = rows ? hy_take_rows(run, &scratch, own, rows, count) : NULL;
    HY_TRY(x && (x = hy_match_columns(run, &scratch, o->model->inputs, x)));
    json_t *inputs = hy_put_array(run, panel, "inputs"), *chief = hy_put_array(run, panel, "chief");
    hy_strings names = hy_column_names(run, &scratch, x);
    size_t *order = HY_NEW(run, &scratch, size_t, json_array_size(effects));
    for (size_t i = 0; hy_ok(run) && i < json_array_size(effects); i++) {
        order[i] = hy_index_of(names, hy_json_string(json_array_get(effects, i), "column"));
        hy_put_count(run, chief, NULL, order[i]);
    }
    const hy_table *typical =
        hy_take_typical_rows(run, &scratch, x, order, json_array_size(effects));
    HY_TRY(typical);
    for (size_t j = 0, index; j < x->columns.count; j++) {
        const hy_column *column = &x->columns.items[j];
        json_t *input = hy_put_object(run, inputs, NULL);
        put_name(run, input, "name", column->name);
        HY_TRY(hy_find_column(run, own, column->name, &index));
        if (hy_has_levels(column))
            put_levels(run, x, typical, j, own->columns.items[index].levels.count, input);
        else
            HY_TRY(put_range(run, x, typical, j, input));
    }
    hy_missing_numbers missing = hy_list_missing_numbers(run, &scratch, o->model->inputs);
    hy_put_numbers(run, panel, "missing", missing.items, missing.count);
    return hy_ok(run);
}

static bool has_intervals(hy_run *run, const hy_outcome *o) {
    double lower, upper;
    return !o->problem.data.classes &&
           hy_bound_held_out(run, o, (const uint32_t[]){0}, 1, LEVEL, &lower, &upper);
}

/* The outputs are the columns of `predict`, and then the amounts by term and score. */
static bool put_model(hy_run *run, const hy_outcome *o, json_t *panel) {
    HY_SCRATCH(scratch);
    const hy_model *model = o->model;
    hy_formula f = {run, &scratch, DEEPEST};
    hy_wanted_columns wanted = {.proba = hy_model_gives(model) == HY_PROBABILITIES,
                                .interval = has_intervals(run, o) ? LEVEL : 0,
                                .amounts = true};
    hy_output_columns columns;
    hy_refs outputs = {0};
    HY_TRY(hy_lower_columns(model, "put on a page", wanted, &f, &columns));
    for (size_t i = 0; i < columns.all.count + columns.amounts.count; i++)
        hy_add_ref(&f, &outputs,
                   i < columns.all.count ? columns.all.items[i].ref
                                         : columns.amounts.items[i - columns.all.count]);
    HY_TRY(hy_ok(run) && hy_put_formula(&f, outputs, MAX_NUMBERS, panel));
    json_t *lists[] = {hy_put_array(run, panel, "columns"), hy_put_array(run, panel, "amounts")};
    for (size_t i = 0; i < outputs.count; i++)
        hy_put_count(run, lists[i >= columns.all.count], NULL, outputs.items[i]);
    const hy_score_list *scores = &columns.plan.terms.scores;
    hy_strings labels = model->target.labels;
    put_name(run, panel, "target", model->target.name);
    put_names(run, panel, "labels", labels);
    put_names(run, panel, "names", columns.plan.names);
    put_names(run, panel, "scores", scores->names);
    hy_put_numbers(run, panel, "bases", scores->bases, scores->names.count);
    hy_put_numbers(run, panel, "sides", columns.plan.sides, labels.count * scores->names.count);
    hy_put_count(run, panel, "positive", o->problem.data.positive);
    hy_put_bool(run, panel, "dated", o->target->type == HY_DATE);
    return hy_ok(run);
}

/* Not where the formula would hold what the page may not: an identifier's values, or with no rows
 * wanted the leaves of a tree. */
static bool suits_a_panel(hy_run *run, const hy_analysis *a, const hy_outcome *o) {
    const hy_predictor *predictor = hy_final_stage(o->model)->method->predictor;
    const hy_table *x = o->problem.data.x;
    HY_TRY(predictor->contributor && !predictor->contributor->in_vectors && !x->sparse.width &&
           x->columns.count <= MAX_INPUTS && (a->shows_rows || !predictor->leaves));
    for (size_t j = 0; j < x->columns.count; j++)
        HY_TRY(!hy_is_identifying(run, x, &x->columns.items[j]));
    return true;
}

bool hy_view_what_if(hy_run *run, hy_analysis *a, const hy_outcome *o) {
    hy_report *section = hy_section(a, HY_WHAT_IF);
    if (!suits_a_panel(run, a, o))
        return hy_ok(run);
    json_t *panel = hy_put_object(run, hy_view_rows(run, section), NULL);
    hy_attempt attempt; /* a step such as `words` has no formula */
    hy_run *own = hy_attempt_quietly(&attempt, run);
    if (put_model(own, o, panel))
        put_inputs(own, a, o, panel);
    if (hy_attempt_end(&attempt))
        hy_put(run, hy_add_view(run, section, "what_if", NULL, NULL), "panel", json_incref(panel));
    return hy_ok(run);
}

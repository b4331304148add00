/* Fitting the steps before a method: the user's own, and those that each stage needs. */
#include <string.h>

#include "core/number.h"
#include "estimator/stand_in.h"
#include "estimator/step_columns.h"
#include "methods/features/calendar.h"
#include "methods/methods.h"
#include "pipeline/model.h"
#include "pipeline/units.h"
#include "stats/association.h"
#include "table/levels.h"
#include "table/numbers.h"

typedef struct {
    hy_run *run;
    hy_arena *arena;
    const hy_preparation *preparation;
    hy_data *data;
    hy_step_fitter fit;
    void *job;
    bool *embedded; /* a step has made dimensions, whose sizes mean something */
} preparing;

static bool fit_step(const preparing *p, const hy_spec *spec) {
    p->data->standardised |= spec->method == &hy_scale_method;
    *p->embedded |= spec->method->embedder != NULL;
    return p->fit(p->job, spec->n_variants ? spec->variants : spec);
}

/* With `only`, it is narrowed to the columns that those flags mark. */
static bool fit_usual_step(const preparing *p, const char *name, const char *settings,
                           const bool *only) {
    hy_text text = hy_text_new(p->run, p->arena);
    hy_spec spec;
    hy_append_format(&text, "%s:%s", name, settings);
    for (size_t j = 0, listed = 0; only && j < p->data->x->columns.count; j++) {
        if (!only[j])
            continue;
        hy_append(&text, listed++ ? "+" : *settings ? ",columns=" : "columns=");
        hy_append_escaped(&text, p->data->x->columns.items[j].name);
    }
    return hy_ok(p->run) && hy_parse_spec(p->run, p->arena, hy_text_string(&text), NULL, &spec) &&
           fit_step(p, &spec);
}

/* Keeps just the levels that these rows have, so that a fold learns nothing from the others. */
static const hy_table *with_own_levels(hy_run *run, hy_arena *arena, const hy_table *x) {
    hy_table *own = hy_table_like(run, arena, x);
    if (!own || !HY_RESERVE(run, arena, own->columns, x->columns.count))
        return NULL;
    own->sparse = x->sparse;
    for (size_t j = 0; j < x->columns.count; j++) {
        hy_column column = x->columns.items[j];
        if ((column.type == HY_CATEGORY &&
             !hy_sorted_levels(run, arena, &x->columns.items[j], x->rows, &column)) ||
            !HY_PUSH(run, arena, own->columns, column))
            return NULL;
    }
    return own;
}

static bool has_step(const hy_preparation *preparation, const hy_method *method) {
    bool found = false;
    for (size_t i = 0; i < preparation->steps.count; i++)
        found |= preparation->steps.items[i].method == method;
    return found;
}

typedef struct {
    size_t numbers, categories, max_levels;
} column_kinds;

static column_kinds kinds_of(const hy_table *x, const bool *only) {
    column_kinds kinds = {0};
    for (size_t j = 0; j < x->columns.count; j++) {
        const hy_column *column = &x->columns.items[j];
        if (only && !only[j])
            continue;
        kinds.numbers += !hy_has_levels(column) && !column->indicator;
        kinds.categories += hy_has_levels(column);
        kinds.max_levels =
            HY_MAX(kinds.max_levels, column->type == HY_CATEGORY ? column->levels.count : 0);
    }
    return kinds;
}

static bool wants_pooling(const hy_table *x, const hy_preparation *preparation) {
    return preparation->prepare && preparation->pool &&
           kinds_of(x, NULL).max_levels > HY_FEW_LEVELS && !has_step(preparation, &hy_pool_method);
}

static bool wants_scaling(const hy_table *x, const hy_preparation *preparation, unsigned needs) {
    return preparation->prepare && preparation->scale && needs & HY_NEEDS_SCALING &&
           kinds_of(x, NULL).numbers && !has_step(preparation, &hy_scale_method);
}

bool hy_steps_learn(hy_run *run, const hy_table *x, const hy_preparation *preparation,
                    unsigned needs, bool *coded) {
    *coded = preparation->prepare && kinds_of(x, NULL).categories;
    return preparation->steps.count || preparation->exposure || hy_has_text(x) ||
           wants_pooling(x, preparation) || wants_scaling(x, preparation, needs) ||
           (preparation->prepare && hy_has_missing(run, x));
}

static bool replays_scaling(const hy_preparation *preparation) {
    bool found = false;
    for (size_t i = 0; preparation->replayed && i < preparation->replayed->stages.count; i++)
        found |= preparation->replayed->stages.items[i].method == &hy_scale_method;
    return found;
}

/* Decides, and says why, for a method that measures distances in its columns' own units. */
static bool units_differ(const preparing *p, const char *method, unsigned needs, const bool *only) {
    HY_SCRATCH(scratch);
    const hy_table *x = p->data->x;
    hy_dominance dominance;
    if (p->preparation->standardise)
        return true;
    if (kinds_of(x, only).categories) {
        hy_note(p->run,
                "%s: standardised the numbers, so that each counts about as much as a category "
                "([[scale=false]] keeps their units)",
                method);
        return true;
    }
    if (!x->rows)
        return replays_scaling(p->preparation);
    HY_TRY(hy_find_dominance(p->run, p->data, only, &dominance) && dominance.found);
    hy_note(p->run, "column '%.80s' has %s%% of the variance, so %s",
            hy_feature_name(p->run, &scratch, x, dominance.feature),
            hy_rounded(floor(1000 * dominance.share) / 10, 3).text,
            needs & HY_NEEDS_OWN_UNITS
                ? HY_SPELT("it decides the heights; a named linkage or metric keeps the columns' "
                           "units unless there is a [[step=scale]]")
                : HY_SPELT("the columns were standardised ([[scale=false]] keeps their units)"));
    return !(needs & HY_NEEDS_OWN_UNITS);
}

/* Outliers would be clusters of their own, so for a clustering they set no scale. That takes all
 * the rows at once, so a method that is named and can stream goes without, and is the same either
 * way. */
static bool even_out_units(const preparing *p, const hy_method *method, unsigned needs,
                           const bool *only) {
    if (!p->preparation->scale || *p->embedded || p->data->standardised ||
        has_step(p->preparation, &hy_scale_method) || !kinds_of(p->data->x, only).numbers ||
        !units_differ(p, method->name, needs, only))
        return hy_ok(p->run);
    p->data->robust = method->clusterer && (p->preparation->standardise || !method->streaming);
    bool *numbers = only ? HY_NEW(p->run, p->arena, bool, p->data->x->columns.count) : NULL;
    for (size_t j = 0; numbers && j < p->data->x->columns.count; j++)
        numbers[j] = only[j] && !p->data->x->columns.items[j].indicator;
    return fit_usual_step(p, "scale", p->data->robust ? "sparse=false,trim=0.01" : "sparse=false",
                          numbers);
}

/* NULL for all. A step that is narrowed has only its own columns prepared. */
static const bool *features_for(const preparing *p, hy_fitted *stage) {
    stage->inputs = p->data->x;
    if (!hy_step_columns(stage).count)
        return NULL;
    bool *wanted = HY_NEW(p->run, p->arena, bool, hy_feature_count(p->data->x));
    for (const hy_param *param = stage->method->params; wanted && param->name; param++) {
        const hy_strings *names = (const hy_strings *)((const char *)stage->params + param->offset);
        const bool *own = param->names_columns && names->count
                              ? hy_chosen_features(p->run, p->arena, stage, *names)
                              : NULL;
        for (size_t j = 0; own && j < hy_feature_count(p->data->x); j++)
            wanted[j] |= own[j];
    }
    return wanted;
}

static bool bin_numbers(const preparing *p) {
    enum { FEW_VALUES = 12 };
    const hy_table *x = p->data->x;
    bool *many = HY_NEW(p->run, p->arena, bool, x->columns.count), any = false;
    for (size_t j = 0; many && j < x->columns.count; j++) {
        HY_SCRATCH(scratch);
        hy_edges edges = {0};
        HY_TRY(hy_has_levels(&x->columns.items[j]) ||
               hy_find_edges(p->run, &scratch, p->data, &x->columns.items[j], HY_QUANTILE_BINS,
                             x->rows + FEW_VALUES, &edges));
        any |= many[j] = edges.count >= FEW_VALUES;
    }
    return many && (!any || fit_usual_step(p, "discretize", "n_bins=4", many));
}

/* A word that is in one text alone predicts nothing, and may be someone's name or number. */
static bool fit_words(const preparing *p, const hy_spec *step) {
    enum { MIN_TO_THIN = 200 };
    hy_spec own = step->n_variants ? *step->variants : *step;
    size_t rows = p->data->whole ? p->data->whole->rows : hy_data_rows(p->data);
    if (p->preparation->prepare && rows >= MIN_TO_THIN && !hy_sets_parameter(&own, "min_df=")) {
        const char **settings = HY_NEW(p->run, p->arena, const char *, own.settings.count + 1);
        HY_TRY(settings);
        for (size_t i = 0; i < own.settings.count; i++)
            settings[i] = own.settings.items[i];
        settings[own.settings.count] = "min_df=2";
        own.settings = (hy_strings){settings, own.settings.count + 1};
    }
    return fit_step(p, &own);
}

/* Texts become words before anything else happens, by the user's steps or else as the method likes
 * them. */
static bool read_texts(const preparing *p, const hy_spec *spec) {
    size_t others = 0;
    hy_fitted stage;
    hy_spec usual;
    for (const hy_spec *step = p->preparation->steps.items;
         step && step < p->preparation->steps.items + p->preparation->steps.count; step++) {
        others += step->method != &hy_words_method;
        HY_TRY(step->method != &hy_words_method || fit_words(p, step));
    }
    if (!hy_has_text(p->data->x) || (spec->method == &hy_words_method && !others))
        return true;
    HY_TRY(hy_instantiate(p->run, p->arena, spec, &stage));
    unsigned needs = spec->method->needs ? spec->method->needs(stage.params) : 0;
    return hy_parse_spec(p->run, p->arena,
                         needs & HY_NEEDS_EVEN_TEXTS ? "words:tfidf=true" : "words", NULL,
                         &usual) &&
           fit_words(p, &usual);
}

/* For a method that could predict below 0: with counts always, and otherwise if it asks. */
static bool wants_floor(const preparing *p, const hy_fitted *stage, unsigned needs) {
    const hy_data *data = p->data;
    HY_TRY(stage->method->predictor && data->values && !data->stand_in &&
           !(needs & HY_NEEDS_BOUNDS) &&
           (needs & HY_NEEDS_FLOOR || (data->counts && needs & HY_NEEDS_NUMBERS)) &&
           !hy_has_log_link(hy_loss_for(stage, data).kind));
    for (size_t row = 0; row < data->x->rows; row++)
        HY_TRY(data->values[row] >= 0);
    return true;
}

/* A row's variance grows as its mean to the loss's power, and so its rate's weight as its exposure
 * to the rest of 2. */
static bool set_exposure_aside(const preparing *p, const hy_spec *spec) {
    hy_fitted stage;
    HY_TRY(hy_instantiate(p->run, p->arena, spec->n_variants ? spec->variants : spec, &stage));
    hy_text column = hy_text_new(p->run, p->arena);
    hy_append(&column, "column=");
    hy_append_escaped(&column, p->preparation->exposure);
    const char *settings[] = {
        hy_text_string(&column),
        hy_format(p->run, p->arena, "power=%s",
                  hy_exact(hy_is_log_scale(&stage) ? hy_loss_of(&stage).parameter : 1).text)};
    return fit_step(p, &(hy_spec){"exposure", &hy_exposure_method, {settings, 2}});
}

static bool prepare_for(const preparing *p, const hy_spec *spec) {
    hy_run *run = p->run;
    hy_data *data = p->data;
    hy_fitted stage;
    HY_TRY(hy_instantiate(run, p->arena, spec->n_variants ? spec->variants : spec, &stage));
    unsigned needs =
        p->preparation->prepare && spec->method->needs ? spec->method->needs(stage.params) : 0;
    HY_TRY(!(needs & HY_NEEDS_FEW_VALUES) || bin_numbers(p));
    HY_TRY(!(needs & HY_NEEDS_BOUNDS) || data->target.task != HY_REGRESSION ||
           has_step(p->preparation, &hy_clip_method) || fit_usual_step(p, "clip", "", NULL));
    HY_TRY(!wants_floor(p, &stage, needs) || fit_step(p, &(hy_spec){"floor", &hy_floor_method}));
    if (!(needs & HY_NEEDS_NUMBERS) ||
        (needs & HY_NEEDS_NOTHING_IF_MIXED && hy_is_mixed(run, data->x)))
        return true;
    const bool *only = features_for(p, &stage);
    HY_TRY(hy_ok(run));
    bool flagged = needs & HY_NEEDS_NO_FLAGS || has_step(p->preparation, &hy_impute_method);
    /* Missing values are filled even if training has none, as new rows may. */
    HY_TRY(!kinds_of(data->x, only).numbers ||
           fit_usual_step(p, "impute", flagged ? "add_indicator=false" : "", only));
    HY_TRY(!wants_scaling(data->x, p->preparation, needs) ||
           fit_usual_step(p, "scale", "sparse=false", NULL));
    HY_TRY(!(needs & HY_NEEDS_EVEN_UNITS) ||
           even_out_units(p, spec->method, needs, features_for(p, &stage)));
    data->standardised |= needs & HY_NEEDS_SCALING && p->preparation->scale;
    only = features_for(p, &stage);
    return hy_ok(run) &&
           (!kinds_of(data->x, only).categories ||
            fit_usual_step(p, "one_hot", needs & HY_NEEDS_REFERENCE_LEVEL ? "drop=first" : "",
                           only));
}

bool hy_walk_steps(hy_run *run, hy_arena *arena, const hy_preparation *preparation,
                   const hy_spec *spec, hy_data *data, hy_step_fitter fit, void *job) {
    const preparing p = {.run = run,
                         .arena = arena,
                         .preparation = preparation,
                         .data = data,
                         .fit = fit,
                         .job = job,
                         .embedded = &(bool){false}};
    HY_TRY((!preparation->exposure || !data->exposures || set_exposure_aside(&p, spec)) &&
           read_texts(&p, spec));
    bool pools = !hy_has_text(data->x) &&
                 wants_pooling(hy_is_part(data) ? data->whole : data->x, preparation);
    HY_TRY(!pools || fit_usual_step(&p, "pool", "", NULL));
    const bool *dates = preparation->prepare && spec->method->predictor &&
                                !has_step(preparation, &hy_calendar_method)
                            ? hy_dates_for_calendar(run, arena, data, preparation->time)
                            : NULL;
    HY_TRY(!dates || fit_usual_step(&p, "calendar", "", dates));
    for (size_t i = 0; i < preparation->steps.count; i++) {
        const hy_spec *step = &preparation->steps.items[i];
        HY_TRY(step->method == &hy_words_method || (prepare_for(&p, step) && fit_step(&p, step)));
    }
    return prepare_for(&p, spec);
}

typedef struct {
    hy_run *run;
    hy_arena *arena;
    hy_model *model;
    hy_data *data;
} fitting;

static bool fit_to_rows(void *job, const hy_spec *spec) {
    const fitting *f = job;
    return hy_fit_stage(f->run, f->model, spec, NULL, f->data) &&
           (!spec->method->step->map_target ||
            spec->method->step->map_target(f->run, hy_final_stage(f->model), f->arena, f->data)) &&
           (f->data->x =
                hy_apply_step(f->run, f->arena, hy_final_stage(f->model), f->data->x, true));
}

bool hy_fit_steps(hy_run *run, hy_arena *arena, const hy_preparation *preparation,
                  const hy_spec *spec, hy_model *model, hy_data *data) {
    HY_TRY(data->x = with_own_levels(run, arena, data->x));
    model->inputs = hy_schema_of(run, &model->arena, data->x);
    model->rows = data->x->rows;
    model->prior = hy_baseline(run, &model->arena, data);
    model->target =
        (hy_target){data->target.task, hy_copy_string(run, &model->arena, data->target.name)};
    return hy_ok(run) &&
           hy_copy_strings(run, &model->arena, data->target.labels, &model->target.labels) &&
           hy_walk_steps(run, arena, preparation, spec, data, fit_to_rows,
                         &(fitting){run, arena, model, data});
}

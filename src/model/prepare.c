/* Fitting the steps before a method: the user's own, and those that each stage needs. */
#include "core/number.h"
#include "method/association.h"
#include "method/stand_in.h"
#include "methods/features/columns.h"
#include "methods/methods.h"
#include "model/model.h"
#include "table/levels.h"
#include "table/numbers.h"

typedef struct {
    hy_run *run;
    hy_pool *pool;
    const hy_preparation *preparation;
    hy_data *data;
    hy_step_fitter fit;
    void *job;
} preparing;

static bool fit_step(const preparing *p, const hy_spec *spec) {
    p->data->standardised |= spec->method == &hy_scale_method;
    return p->fit(p->job, spec->n_variants ? spec->variants : spec);
}

/* With `only`, it is narrowed to the columns that those flags mark. */
static bool fit_usual_step(const preparing *p, const char *name, const char *settings,
                           const bool *only) {
    hy_text text = hy_text_new(p->run, p->pool);
    hy_spec spec;
    hy_append_format(&text, "%s:%s", name, settings);
    for (size_t j = 0, listed = 0; only && j < p->data->x->columns.count; j++) {
        if (!only[j])
            continue;
        hy_append(&text, listed++ ? "+" : *settings ? ",columns=" : "columns=");
        hy_append_escaped(&text, p->data->x->columns.items[j].name);
    }
    return hy_ok(p->run) && hy_parse_spec(p->run, p->pool, hy_text_string(&text), NULL, &spec) &&
           fit_step(p, &spec);
}

/* Keeps just the levels that these rows have, so that a fold learns nothing from the others. */
static const hy_table *with_own_levels(hy_run *run, hy_pool *pool, const hy_table *x) {
    hy_table *own = hy_table_like(run, pool, x);
    if (!own)
        return NULL;
    own->sparse = x->sparse;
    for (size_t j = 0; j < x->columns.count; j++) {
        hy_column column = x->columns.items[j];
        if ((column.type == HY_CATEGORY &&
             !hy_sorted_levels(run, pool, &x->columns.items[j], x->rows, &column)) ||
            !HY_PUSH(run, pool, own->columns, column))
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
    size_t numbers, categories, most_levels;
} column_kinds;

static column_kinds kinds_of(const hy_table *x, const bool *only) {
    column_kinds kinds = {0};
    for (size_t j = 0; j < x->columns.count; j++) {
        const hy_column *column = &x->columns.items[j];
        if (only && !only[j])
            continue;
        kinds.numbers += !hy_has_levels(column) && !column->indicator;
        kinds.categories += hy_has_levels(column);
        kinds.most_levels =
            HY_MAX(kinds.most_levels, hy_has_levels(column) ? column->levels.count : 0);
    }
    return kinds;
}

static bool wants_pooling(const hy_table *x, const hy_preparation *preparation) {
    return preparation->prepare && preparation->pool && !hy_has_text(x) &&
           kinds_of(x, NULL).most_levels > HY_FEW_LEVELS && !has_step(preparation, &hy_pool_method);
}

static bool wants_scaling(const hy_table *x, const hy_preparation *preparation, unsigned needs) {
    return preparation->prepare && preparation->scale && needs & HY_NEEDS_SCALING &&
           kinds_of(x, NULL).numbers && !has_step(preparation, &hy_scale_method);
}

bool hy_steps_learn(hy_run *run, const hy_table *x, const hy_preparation *preparation,
                    unsigned needs, bool *coded) {
    *coded = preparation->prepare && kinds_of(x, NULL).categories;
    return preparation->steps.count || hy_has_text(x) || wants_pooling(x, preparation) ||
           wants_scaling(x, preparation, needs) || (preparation->prepare && hy_has_holes(run, x));
}

/* For a method that takes the columns in their own units. */
static bool advise_on_columns(const preparing *p, const char *method, const bool *only) {
    HY_SCRATCH(scratch);
    const hy_table *x = p->data->x;
    size_t features = hy_feature_count(x), widest = 0, counted = 0;
    double *means = HY_NEW(p->run, &scratch, double, features),
           *deviations = HY_NEW(p->run, &scratch, double, features), total = 0;
    HY_VECTOR(const char *) coded = {0};
    HY_TRY(means && deviations && hy_data_moments(p->run, p->data, means, deviations));
    for (size_t j = 0; j < features; j++) {
        bool used = !only || only[j];
        HY_TRY(!used || j >= x->columns.count || !hy_has_levels(&x->columns.items[j]) ||
               HY_PUSH(p->run, &scratch, coded, x->columns.items[j].name));
        deviations[j] = used && deviations[j] > 0 ? deviations[j] : 0;
        widest = deviations[j] > deviations[widest] ? j : widest;
        counted += deviations[j] > 0;
    }
    for (size_t j = 0; counted && j < features; j++)
        total += pow(deviations[j] / deviations[widest], 2);
    if (counted > 1 && 1 / total > (counted > 2 ? 0.8 : 0.95) && !p->data->standardised)
        hy_note(p->run,
                "column '%.80s' has %s%% of the variance, so it dominates %s; --step scale makes "
                "the columns count alike",
                hy_feature_name(p->run, &scratch, x, widest),
                hy_rounded(floor(1000 / total) / 10, 3).text, method);
    hy_text names = hy_text_new(p->run, &scratch);
    hy_append_list(&names, (hy_strings){coded.items, coded.count}, 8);
    if (coded.count)
        hy_note(p->run, "%s takes the levels of %s as 0/1 columns (--ignore leaves a column out)",
                method, hy_text_string(&names));
    return true;
}

/* NULL for all. A step that is narrowed has only its own columns prepared. */
static const bool *features_for(const preparing *p, hy_fitted *stage) {
    stage->inputs = p->data->x;
    if (!hy_step_columns(stage).count)
        return NULL;
    bool *wanted = HY_NEW(p->run, p->pool, bool, hy_feature_count(p->data->x));
    for (const hy_param *param = stage->method->params; wanted && param->name; param++) {
        const hy_strings *names = (const hy_strings *)((const char *)stage->params + param->offset);
        const bool *own = param->names_columns && names->count
                              ? hy_chosen_features(p->run, p->pool, stage, *names)
                              : NULL;
        for (size_t j = 0; own && j < hy_feature_count(p->data->x); j++)
            wanted[j] |= own[j];
    }
    return wanted;
}

static bool bin_numbers(const preparing *p) {
    enum { FEW_VALUES = 12 };
    const hy_table *x = p->data->x;
    bool *many = HY_NEW(p->run, p->pool, bool, x->columns.count), any = false;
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

/* Texts become words before anything else happens, by the user's steps or else as the method likes
 * them. */
static bool read_texts(const preparing *p, const hy_spec *spec) {
    enum { FEWEST_TO_THIN = 200 };
    size_t others = 0;
    hy_fitted stage;
    for (const hy_spec *step = p->preparation->steps.items;
         step && step < p->preparation->steps.items + p->preparation->steps.count; step++) {
        others += step->method != &hy_words_method;
        HY_TRY(step->method != &hy_words_method || fit_step(p, step));
    }
    if (!hy_has_text(p->data->x) || (spec->method == &hy_words_method && !others))
        return true;
    HY_TRY(hy_instantiate(p->run, p->pool, spec, &stage));
    unsigned needs = spec->method->needs ? spec->method->needs(stage.params) : 0;
    return fit_usual_step(
        p, "words",
        hy_format(p->run, p->pool, "tfidf=%s,min_df=%d",
                  needs & HY_NEEDS_EVEN_TEXTS ? "true" : "false",
                  needs & HY_NEEDS_EVERY_WORD || hy_data_rows(p->data) < FEWEST_TO_THIN ? 1 : 2),
        NULL);
}

static bool prepare_for(const preparing *p, const hy_spec *spec) {
    hy_run *run = p->run;
    hy_data *data = p->data;
    hy_fitted stage;
    HY_TRY(hy_instantiate(run, p->pool, spec->n_variants ? spec->variants : spec, &stage));
    unsigned needs =
        p->preparation->prepare && spec->method->needs ? spec->method->needs(stage.params) : 0;
    HY_TRY(!(needs & HY_NEEDS_FEW_VALUES) || bin_numbers(p));
    if (!(needs & HY_NEEDS_NUMBERS) ||
        (needs & HY_NEEDS_NOTHING_IF_MIXED && hy_is_mixed(run, data->x)))
        return true;
    const bool *only = features_for(p, &stage);
    HY_TRY(hy_ok(run) && (!(needs & HY_NEEDS_EVEN_UNITS) || run->quiet || !data->x->rows ||
                          advise_on_columns(p, spec->method->name, only)));
    bool flagged = needs & HY_NEEDS_NO_FLAGS || has_step(p->preparation, &hy_impute_method);
    /* Holes are filled even if training has none, as new rows may. */
    HY_TRY(!kinds_of(data->x, only).numbers ||
           fit_usual_step(p, "impute", flagged ? "add_indicator=false" : "", only));
    HY_TRY(!wants_scaling(data->x, p->preparation, needs) ||
           fit_usual_step(p, "scale", "sparse=false", NULL));
    data->standardised |= needs & HY_NEEDS_SCALING && p->preparation->scale;
    only = features_for(p, &stage);
    return hy_ok(run) &&
           (!kinds_of(data->x, only).categories ||
            fit_usual_step(p, "one_hot", needs & HY_NEEDS_REFERENCE_LEVEL ? "drop=first" : "",
                           only));
}

bool hy_walk_steps(hy_run *run, hy_pool *pool, const hy_preparation *preparation,
                   const hy_spec *spec, hy_data *data, hy_step_fitter fit, void *job) {
    const preparing p = {run, pool, preparation, data, fit, job};
    HY_TRY(read_texts(&p, spec) &&
           (!wants_pooling(data->x, preparation) || fit_usual_step(&p, "pool", "", NULL)));
    for (size_t i = 0; i < preparation->steps.count; i++) {
        const hy_spec *step = &preparation->steps.items[i];
        HY_TRY(step->method == &hy_words_method || (prepare_for(&p, step) && fit_step(&p, step)));
    }
    return prepare_for(&p, spec);
}

typedef struct {
    hy_run *run;
    hy_pool *pool;
    hy_model *model;
    hy_data *data;
} fitting;

static bool fit_to_rows(void *job, const hy_spec *spec) {
    const fitting *f = job;
    return hy_fit_stage(f->run, f->model, spec, NULL, f->data) &&
           (!spec->method->map_target ||
            spec->method->map_target(f->run, hy_final_stage(f->model), f->pool, f->data)) &&
           (f->data->x =
                hy_apply_step(f->run, f->pool, hy_final_stage(f->model), f->data->x, true));
}

bool hy_fit_steps(hy_run *run, hy_pool *pool, const hy_preparation *preparation,
                  const hy_spec *spec, hy_model *model, hy_data *data) {
    HY_TRY(data->x = with_own_levels(run, pool, data->x));
    model->inputs = hy_schema_of(run, &model->pool, data->x);
    model->rows = data->x->rows;
    model->prior = hy_prior(run, &model->pool, data);
    model->target =
        (hy_target){data->target.task, hy_copy_string(run, &model->pool, data->target.name)};
    return hy_ok(run) &&
           hy_copy_strings(run, &model->pool, data->target.labels, &model->target.labels) &&
           hy_walk_steps(run, pool, preparation, spec, data, fit_to_rows,
                         &(fitting){run, pool, model, data});
}

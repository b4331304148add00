/* Fitting a pipeline, and passing rows through one. */
#include "methods/methods.h"
#include "model/model.h"
#include "table/levels.h"
#include "table/numbers.h"

static const hy_table *apply_step(hy_run *run, hy_pool *pool, const hy_fitted *step,
                                  const hy_table *x) {
    hy_table *out = hy_table_like(run, pool, x);
    return out && step->method->transform(run, step, x, pool, out) ? out : NULL;
}

static const hy_table *next_schema(hy_run *run, hy_model *model) {
    if (!model->stages.count)
        return model->inputs;
    return apply_step(run, &model->pool, hy_final_stage(model), hy_final_stage(model)->inputs);
}

hy_fitted *hy_add_stage(hy_run *run, hy_model *model, const hy_spec *spec) {
    hy_fitted stage;
    if (!hy_instantiate(run, &model->pool, spec, &stage))
        return NULL;
    stage.inputs = next_schema(run, model);
    stage.target = &model->target;
    if (!stage.inputs || !HY_PUSH(run, &model->pool, model->stages, stage))
        return NULL;
    return &model->stages.items[model->stages.count - 1];
}

static bool fit_stage(hy_run *run, hy_model *model, const hy_spec *spec, const hy_fitted *earlier,
                      const hy_data *data) {
    if (!model->stages.count && !spec->method->finds_infinity)
        HY_TRY(hy_check_finite(run, data->x));
    hy_fitted *stage = hy_add_stage(run, model, spec);
    HY_TRY(stage);
    HY_REQUIRE(hy_feature_count(stage->inputs), run, HY_BAD_DATA,
               "%s has no column to learn from: every category has just one level",
               spec->method->name);
    if (earlier && hy_feature_count(earlier->inputs) == hy_feature_count(stage->inputs))
        stage->earlier = earlier;
    bool fitted = spec->method->fit(run, stage, data);
    stage->earlier = NULL;
    return fitted;
}

static bool fit_step(hy_run *run, hy_pool *pool, hy_model *model, const hy_spec *spec,
                     hy_data *data) {
    data->standardised |= spec->method == &hy_scale_method;
    return fit_stage(run, model, spec->n_variants ? spec->variants : spec, NULL, data) &&
           (data->x = apply_step(run, pool, hy_final_stage(model), data->x));
}

static bool fit_usual_step(hy_run *run, hy_pool *pool, hy_model *model, const char *text,
                           hy_data *data) {
    hy_spec spec;
    return hy_parse_spec(run, pool, text, &spec) && fit_step(run, pool, model, &spec, data);
}

/* Keeps just the levels that these rows have, so that a fold learns nothing from the others. */
static const hy_table *with_own_levels(hy_run *run, hy_pool *pool, const hy_table *x) {
    hy_table *own = hy_table_like(run, pool, x);
    if (!own)
        return NULL;
    own->sparse = x->sparse;
    for (size_t j = 0; j < x->columns.count; j++) {
        hy_column column = x->columns.items[j];
        if ((hy_has_levels(&column) &&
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

static column_kinds kinds_of(const hy_table *x) {
    column_kinds kinds = {0};
    for (size_t j = 0; j < x->columns.count; j++) {
        const hy_column *column = &x->columns.items[j];
        kinds.numbers += !hy_has_levels(column) && !column->indicator;
        kinds.categories += hy_has_levels(column);
        kinds.most_levels =
            HY_MAX(kinds.most_levels, hy_has_levels(column) ? column->levels.count : 0);
    }
    return kinds;
}

static bool wants_pooling(const hy_table *x, const hy_preparation *preparation) {
    return preparation->prepare && preparation->pool && kinds_of(x).most_levels > HY_FEW_LEVELS &&
           !has_step(preparation, &hy_pool_method);
}

static bool wants_scaling(const hy_table *x, const hy_preparation *preparation, unsigned needs) {
    return preparation->prepare && preparation->scale && needs & HY_NEEDS_SCALING &&
           kinds_of(x).numbers && !has_step(preparation, &hy_scale_method);
}

bool hy_steps_learn(hy_run *run, const hy_table *x, const hy_preparation *preparation,
                    unsigned needs, bool *coded) {
    *coded = preparation->prepare && kinds_of(x).categories;
    return preparation->steps.count || wants_pooling(x, preparation) ||
           wants_scaling(x, preparation, needs) || (preparation->prepare && hy_has_holes(run, x));
}

bool hy_fit_steps(hy_run *run, hy_pool *pool, const hy_preparation *preparation,
                  const hy_spec *spec, hy_model *model, hy_data *data) {
    hy_fitted method;
    HY_TRY((data->x = with_own_levels(run, pool, data->x)) &&
           hy_instantiate(run, pool, spec->n_variants ? spec->variants : spec, &method));
    model->inputs = hy_schema_of(run, &model->pool, data->x);
    model->rows = data->x->rows;
    model->prior = hy_prior(run, &model->pool, data);
    model->target =
        (hy_target){data->target.task, hy_copy_string(run, &model->pool, data->target.name)};
    HY_TRY(hy_ok(run) &&
           hy_copy_strings(run, &model->pool, data->target.labels, &model->target.labels));

    HY_TRY(!wants_pooling(data->x, preparation) || fit_usual_step(run, pool, model, "pool", data));
    for (size_t i = 0; i < preparation->steps.count; i++)
        HY_TRY(fit_step(run, pool, model, &preparation->steps.items[i], data));
    unsigned needs =
        preparation->prepare && spec->method->needs ? spec->method->needs(method.params) : 0;
    /* Holes are filled even if training has none, as new rows may. */
    if (needs && kinds_of(data->x).numbers)
        HY_TRY(fit_usual_step(
            run, pool, model,
            has_step(preparation, &hy_impute_method) ? "impute:add_indicator=false" : "impute",
            data));
    HY_TRY(!wants_scaling(data->x, preparation, needs) ||
           fit_usual_step(run, pool, model, "scale:sparse=false", data));
    data->standardised |= needs & HY_NEEDS_SCALING && preparation->scale;
    return !needs || !kinds_of(data->x).categories ||
           fit_usual_step(run, pool, model,
                          needs & HY_NEEDS_REFERENCE_LEVEL ? "one_hot:drop=first" : "one_hot",
                          data);
}

bool hy_fit_pipeline(hy_run *run, const hy_data *data, const hy_preparation *preparation,
                     const hy_spec *spec, const hy_model *earlier, hy_model *model) {
    HY_SCRATCH(scratch);
    hy_data prepared = *data;
    return hy_fit_steps(run, &scratch, preparation, spec, model, &prepared) &&
           fit_stage(run, model, spec, earlier ? hy_final_stage(earlier) : NULL, &prepared);
}

const hy_table *hy_prepare_rows(hy_run *run, hy_pool *pool, const hy_model *model,
                                const hy_table *table) {
    const hy_table *x = hy_match_columns(run, pool, model->inputs, table);
    for (size_t i = 0; x && i < model->stages.count && model->stages.items[i].method->transform;
         i++)
        x = apply_step(run, pool, &model->stages.items[i], x);
    return x;
}

bool hy_gives_scores(const hy_model *model) {
    const hy_fitted *last = hy_final_stage(model);
    return model->target.task == HY_CLASSIFICATION && last->method->has_probabilities &&
           !last->method->has_probabilities(last);
}

bool hy_require_predictor(hy_run *run, const hy_model *model) {
    HY_REQUIRE(hy_final_stage(model)->method->predict, run, HY_BAD_USAGE,
               "this model is the step %s, which predicts nothing; transform applies it",
               hy_final_stage(model)->method->name);
    return true;
}

double *hy_outputs_for(hy_run *run, hy_pool *pool, const hy_model *model,
                       const hy_table *prepared) {
    const hy_fitted *method = hy_final_stage(model);
    double *outputs = prepared ? hy_allocate(run, pool, prepared->rows,
                                             hy_output_width(&model->target) * sizeof(double))
                               : NULL;
    return outputs && method->method->predict(run, method, prepared, outputs) ? outputs : NULL;
}

void hy_model_free(hy_model *model) {
    hy_handle_free(model);
}

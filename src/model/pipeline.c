/* Fitting a pipeline, and passing rows through one. */
#include "methods/methods.h"
#include "model/model.h"
#include "table/levels.h"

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

typedef struct {
    hy_model *model;
    hy_pool *scratch;
    hy_data data; /* as the stages so far have left it */
} fitting;

static bool fit_stage(hy_run *run, fitting *f, const hy_spec *spec) {
    if (!f->model->stages.count && !spec->method->finds_infinity)
        HY_TRY(hy_check_finite(run, f->data.x));
    hy_fitted *stage = hy_add_stage(run, f->model, spec);
    HY_TRY(stage && spec->method->fit(run, stage, &f->data));
    if (spec->method->transform)
        f->data.x = apply_step(run, f->scratch, stage, f->data.x);
    return hy_ok(run);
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

static bool wants_pooling(const hy_table *x, const hy_preparation *preparation) {
    bool wanted = false;
    for (size_t j = 0; preparation->pool && j < x->columns.count; j++)
        wanted |= x->columns.items[j].type == HY_CATEGORY &&
                  x->columns.items[j].levels.count > HY_FEW_LEVELS;
    for (size_t i = 0; i < preparation->steps.count; i++)
        wanted &= preparation->steps.items[i].method != &hy_pool_method;
    return wanted;
}

bool hy_fit_pipeline(hy_run *run, const hy_data *data, const hy_preparation *preparation,
                     const hy_spec *spec, bool steps_only, hy_model *model) {
    HY_SCRATCH(scratch);
    fitting f = {model, &scratch, *data};
    HY_TRY(f.data.x = with_own_levels(run, &scratch, data->x));
    model->inputs = hy_schema_of(run, &model->pool, f.data.x);
    model->rows = data->x->rows;
    model->prior = hy_prior(run, &model->pool, data);
    model->target =
        (hy_target){data->target.task, hy_copy_string(run, &model->pool, data->target.name)};
    HY_TRY(hy_ok(run) &&
           hy_copy_strings(run, &model->pool, data->target.labels, &model->target.labels));

    if (wants_pooling(f.data.x, preparation))
        HY_TRY(fit_stage(run, &f, &(hy_spec){.method = &hy_pool_method}));
    for (size_t i = 0; i < preparation->steps.count; i++)
        HY_TRY(fit_stage(run, &f, &preparation->steps.items[i]));
    return steps_only || fit_stage(run, &f, spec);
}

const hy_table *hy_prepare_rows(hy_run *run, hy_pool *pool, const hy_model *model,
                                const hy_table *table) {
    const hy_table *x = hy_match_columns(run, pool, model->inputs, table);
    for (size_t i = 0; x && i + 1 < model->stages.count; i++)
        x = apply_step(run, pool, &model->stages.items[i], x);
    return x;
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

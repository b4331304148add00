/* Fitting a pipeline, and passing rows through one. */
#include "pipeline/model.h"
#include "pipeline/output_stages.h"

const hy_table *hy_apply_step(hy_run *run, hy_arena *arena, const hy_fitted *step,
                              const hy_table *x, bool training) {
    const hy_step *own = step->method->step;
    hy_table *out = hy_table_like(run, arena, x);
    return out &&
                   HY_RESERVE(run, arena, out->columns,
                              step->method->embedder ? 0 : x->columns.count) &&
                   (training && own->transform_training ? own->transform_training
                                                        : own->transform)(run, step, x, arena, out)
               ? out
               : NULL;
}

const hy_table *hy_output_schema(hy_run *run, hy_arena *arena, const hy_model *model) {
    if (!model->stages.count)
        return model->inputs;
    const hy_fitted *last = hy_final_stage(model);
    return last->method->step ? hy_apply_step(run, arena, last, last->inputs, false) : last->inputs;
}

hy_fitted *hy_add_stage(hy_run *run, hy_model *model, const hy_spec *spec) {
    hy_fitted stage;
    if (!hy_instantiate(run, &model->arena, spec, &stage))
        return NULL;
    stage.inputs = hy_output_schema(run, &model->arena, model);
    stage.target = &model->target;
    if (!stage.inputs || !HY_PUSH(run, &model->arena, model->stages, stage))
        return NULL;
    return &model->stages.items[model->stages.count - 1];
}

hy_fitted *hy_start_stage(hy_run *run, hy_model *model, const hy_spec *spec) {
    hy_fitted *stage = hy_add_stage(run, model, spec);
    if (!stage || hy_feature_count(stage->inputs))
        return stage;
    hy_set_error(run, HY_BAD_DATA,
                 "%s has no column to learn from: every category has just one level, or a text has "
                 "an empty vocabulary",
                 spec->method->name);
    return NULL;
}

bool hy_fit_stage(hy_run *run, hy_model *model, const hy_spec *spec, const hy_fitted *warm_start,
                  const hy_data *data) {
    if (!model->stages.count && !spec->method->finds_infinity)
        HY_TRY(hy_check_finite(run, data->x));
    hy_fitted *stage = hy_start_stage(run, model, spec);
    HY_TRY(stage);
    if (warm_start && hy_feature_count(warm_start->inputs) == hy_feature_count(stage->inputs))
        stage->warm_start = warm_start;
    bool fitted = spec->method->fit(run, stage, data);
    stage->warm_start = NULL;
    return fitted;
}

bool hy_fit_pipeline(hy_run *run, const hy_data *data, const hy_preparation *preparation,
                     const hy_spec *spec, const hy_model *warm_start, hy_model *model) {
    HY_SCRATCH(scratch);
    hy_data prepared = *data;
    return hy_fit_steps(run, &scratch, preparation, spec, model, &prepared) &&
           hy_fit_stage(run, model, spec, warm_start ? hy_final_stage(warm_start) : NULL,
                        &prepared) &&
           hy_calibrate_scores(run, &prepared, preparation->outputs.probabilities, model);
}

const hy_table *hy_apply_steps(hy_run *run, hy_arena *arena, const hy_model *model,
                               const hy_table *table, bool training) {
    const hy_table *x = hy_match_columns(run, arena, model->inputs, table);
    for (size_t i = 0; x && i < model->stages.count && model->stages.items[i].method->step; i++)
        x = hy_apply_step(run, arena, &model->stages.items[i], x, training);
    return x;
}

bool hy_require_predictor(hy_run *run, const hy_model *model) {
    HY_REQUIRE(hy_final_stage(model)->method->predictor || hy_final_stage(model)->method->clusterer,
               run, HY_BAD_USAGE,
               "this model is the %s %s, which predicts nothing; transform applies it",
               hy_final_stage(model)->method->embedder ? "embedding" : "step",
               hy_final_stage(model)->method->name);
    return true;
}

const char *hy_restore_target(hy_run *run, hy_arena *arena, const hy_model *model, double *values,
                              size_t count) {
    HY_SCRATCH(scratch);
    const char *name = model->target.name;
    for (size_t i = 0; i < model->stages.count; i++) {
        const hy_fitted *first = &model->stages.items[i], *last = hy_final_stage(model) - i;
        if (last->method->step && last->method->step->restore_target)
            last->method->step->restore_target(run, last, &scratch, "", values, count);
        if (first->method->step && first->method->step->restore_target && arena)
            name = first->method->step->restore_target(run, first, arena, name, NULL, 0);
    }
    return hy_ok(run) ? name : NULL;
}

void hy_model_free(hy_model *model) {
    hy_handle_free(model);
}

#include "pipeline/output_stages.h"

#include "core/parallel.h"
#include "methods/methods.h"

enum { FOLDS = 5, OUTPUT_STAGE_STREAM = 2 };

static hy_output_kind method_gives(const hy_fitted *method) {
    const hy_predictor *predictor = method->method->predictor;
    if (!predictor)
        return HY_CLUSTERS;
    if (method->target->task != HY_CLASSIFICATION)
        return HY_VALUES;
    return !predictor->has_probabilities || predictor->has_probabilities(method) ? HY_PROBABILITIES
                                                                                 : HY_SCORES;
}

hy_output_kind hy_model_gives(const hy_model *model) {
    size_t count = model->output_stages.count;
    return count ? model->output_stages.items[count - 1].method->output_stage->gives
                 : method_gives(hy_final_stage(model));
}

bool hy_wants_class_margins(const hy_model *model) {
    const hy_fitted *first = model->output_stages.count ? model->output_stages.items : NULL;
    return first && method_gives(hy_final_stage(model)) == HY_SCORES &&
           first->method->output_stage->reads_margins &&
           first->method->output_stage->reads_margins(first) &&
           hy_final_stage(model)->method->predictor->class_margins;
}

hy_prediction *hy_predict_by_method(hy_run *run, hy_arena *arena, const hy_model *model,
                                    const hy_fitted *method, const hy_table *prepared) {
    const hy_predictor *predictor = method->method->predictor;
    hy_output_kind kind = method_gives(method);
    hy_prediction *prediction = hy_new_prediction(run, arena, kind, prepared->rows,
                                                  predictor ? hy_output_width(&model->target) : 1);
    if (!prediction || !(!predictor ? method->method->clusterer->assign
                         : hy_wants_class_margins(model)
                             ? predictor->class_margins
                             : predictor->predict)(run, method, prepared, prediction->outputs))
        return NULL;
    hy_label_most_probable(prediction);
    if (kind == HY_VALUES &&
        !hy_restore_target(run, NULL, model, prediction->outputs, prediction->rows))
        return NULL;
    for (size_t row = 0; prepared->exposure && row < prediction->rows; row++)
        prediction->outputs[row] *= hy_number_at(prepared->exposure, row);
    return prediction;
}

const hy_prediction *hy_predict_prepared(hy_run *run, hy_arena *arena, const hy_model *model,
                                         const hy_table *prepared) {
    hy_prediction *prediction =
        prepared ? hy_predict_by_method(run, arena, model, hy_final_stage(model), prepared) : NULL;
    for (size_t i = 0; prediction && i < model->output_stages.count; i++) {
        const hy_fitted *stage = &model->output_stages.items[i];
        if (stage->method->output_stage->apply)
            stage->method->output_stage->apply(stage, prediction);
        prediction->kind = stage->method->output_stage->gives;
    }
    return prediction;
}

/* Of two classes a label needs no probability, whose exponentials cost more than a linear score. */
const hy_prediction *hy_predict_labels(hy_run *run, hy_arena *arena, const hy_model *model,
                                       const hy_table *prepared) {
    const hy_fitted *last = hy_final_stage(model);
    if (!prepared || model->target.labels.count != 2 || model->output_stages.count ||
        hy_model_gives(model) != HY_PROBABILITIES || !last->method->predictor->decide)
        return hy_predict_prepared(run, arena, model, prepared);
    hy_prediction *scores = hy_new_prediction(run, arena, HY_SCORES, prepared->rows, 2);
    if (!scores || !last->method->predictor->decide(run, last, prepared, scores->outputs))
        return NULL;
    hy_label_most_probable(scores);
    return scores;
}

double *hy_predict_scores(hy_run *run, hy_arena *arena, const hy_model *model,
                          const hy_table *prepared, size_t *width) {
    const hy_fitted *last = hy_final_stage(model);
    const hy_clusterer *clusterer = last->method->clusterer;
    *width = clusterer ? hy_clustering_in(model)->count : model->target.labels.count;
    double *scores = hy_allocate(run, arena, prepared->rows, *width * sizeof *scores);
    return scores && (clusterer ? clusterer->distances
                                : last->method->predictor->decide)(run, last, prepared, scores)
               ? scores
               : NULL;
}

const hy_prediction *hy_predict_rows(hy_run *run, hy_arena *arena, const hy_model *model,
                                     const hy_table *table) {
    HY_SCRATCH(scratch);
    return hy_predict_prepared(run, arena, model, hy_prepare_rows(run, &scratch, model, table));
}

hy_fitted *hy_add_output_stage(hy_run *run, hy_model *model, const hy_spec *spec) {
    hy_fitted stage;
    if (!hy_instantiate(run, &model->arena, spec, &stage))
        return NULL;
    stage.target = &model->target;
    stage.inputs = hy_final_stage(model)->inputs;
    return HY_PUSH(run, &model->arena, model->output_stages, stage)
               ? &model->output_stages.items[model->output_stages.count - 1]
               : NULL;
}

typedef struct {
    const hy_model *model;
    const hy_data *data;
    hy_folds folds;
    hy_prediction *held_out; /* in the order of folds.rows */
} refitting;

/* Only the method is fitted again, with the parameters that it settled on for all the rows. */
static bool predict_fold(hy_run *loud, void *job, size_t fold, size_t worker) {
    HY_SCRATCH(scratch);
    const refitting *r = job;
    hy_run quiet = hy_quietly(loud), *run = &quiet;
    hy_fitted copy = *hy_final_stage(r->model);
    hy_data training, test;
    copy.arena = &scratch;
    copy.state = hy_allocate(run, &scratch, 1, copy.method->state_size);
    HY_TRY(copy.state && hy_split_data(run, &scratch, r->data, &r->folds, fold, &training, &test) &&
           copy.method->fit(run, &copy, &training));
    const hy_prediction *own = hy_predict_by_method(run, &scratch, r->model, &copy, test.x);
    HY_TRY(own);
    hy_copy_predicted_rows(r->held_out, r->folds.starts[fold], own, 0, own->rows);
    return true;
}

bool hy_calibrate_scores(hy_run *run, const hy_data *prepared, bool wanted, hy_model *model) {
    HY_SCRATCH(scratch);
    const hy_fitted *method = hy_final_stage(model);
    if (!(hy_needs_of(method) & HY_NEEDS_CALIBRATION) &&
        !(wanted && method_gives(method) == HY_SCORES))
        return true;
    HY_REQUIRE(prepared->classes, run, HY_BAD_USAGE,
               "%s: probability needs classes, and this is a regression", method->method->name);
    HY_REQUIRE(hy_fold_units(run, prepared) >= 2, run, HY_BAD_DATA,
               "%s: probability needs rows to hold out, and there is only 1 sample or group",
               method->method->name);
    hy_fitted *stage = hy_add_output_stage(run, model, &(hy_spec){.method = &hy_calibrate_method});
    refitting r = {.model = model, .data = prepared};
    hy_data truth;
    HY_TRY(stage && hy_inner_folds(run, &scratch, prepared, FOLDS, OUTPUT_STAGE_STREAM, &r.folds) &&
           hy_tested_rows(run, &scratch, prepared, &r.folds, &truth));
    r.held_out = hy_new_prediction(run, &scratch, method_gives(method), truth.x->rows,
                                   hy_output_width(&model->target));
    return r.held_out && hy_one_by_one(run, "calibrating", r.folds.count, predict_fold, &r) &&
           stage->method->output_stage->fit(run, stage, &truth, r.held_out);
}

bool hy_add_decision(hy_run *run, const hy_output_plan *plan, const hy_data *data,
                     hy_model *model) {
    if (plan->threshold == 0 && !data->costs)
        return true;
    hy_fitted *stage = hy_add_output_stage(run, model, &(hy_spec){.method = &hy_decide_method});
    HY_TRY(stage);
    *hy_rule_of(stage) = (hy_decision_rule){
        .costs =
            data->costs ? HY_COPY(run, &model->arena, double, data->costs, data->n_costs) : NULL,
        .positive = data->positive,
        .threshold = plan->threshold};
    return hy_ok(run);
}

const hy_fitted *hy_find_output_stage(const hy_model *model, const hy_method *method) {
    for (size_t i = 0; i < model->output_stages.count; i++)
        if (model->output_stages.items[i].method == method)
            return &model->output_stages.items[i];
    return NULL;
}

/* A model is a pipeline: the input schema, the fitted steps, the fitted method, and any output
 * stages. */
#ifndef HY_PIPELINE_MODEL_H
#define HY_PIPELINE_MODEL_H

#include "hyalo/model.h"
#include "pipeline/registry.h"

/* The combinations of values that were tried, none if nothing was tuned, and their inner scores. */
typedef struct {
    hy_strings labels;
    double *scores;
    size_t chosen, metric, folds;
    size_t edge; /* 0, or a chosen value at the end of its range: see hy_edge_setting. It is not
                    saved */
} hy_tuning;

/* What a model of one or two numbers is drawn with (see sketch.h). */
typedef struct {
    double *ranges; /* NULL, or roughly the least and greatest of the first column, then the last */
    /* A few training rows: their first and last columns, and their targets or classes. */
    size_t count;
    double *first, *last, *targets;
    uint32_t *rows; /* in the user's table */
    bool kept;      /* the rows stay in the model after the picture of its fit */
} hy_sketch;

struct hy_model {
    hy_arena arena;
    const hy_table *inputs;
    hy_target target;
    double *prior;     /* the baseline prediction */
    size_t rows;       /* that it learnt from */
    hy_strings layout; /* every column of the training table, for files without a header */
    bool headerless;
    HY_VECTOR(hy_fitted) stages; /* the steps, and last the method */
    HY_VECTOR(hy_fitted) output_stages;
    hy_tuning tuning;
    hy_sketch sketch;
    struct hy_input_profile *profile; /* or NULL */
};

static inline void hy_clear_model(hy_model *model) {
    hy_arena_clear(&model->arena);
}

/* A zeroed model that is emptied when the enclosing block ends. */
#define HY_MODEL(name) __attribute__((cleanup(hy_clear_model))) hy_model name = {0}

typedef enum { HY_NEVER, HY_IF_IT_HELPS, HY_ALWAYS } hy_when;

/* The stages after the method. Costs come with the data. */
typedef struct {
    bool probabilities; /* are wanted, even from a method that only ranks */
    hy_when calibrate;  /* a method that has probabilities of its own */
    double threshold;   /* or 0 */
    bool intervals;
} hy_output_plan;

/* How to get from the columns to the method, and on to the prediction. */
typedef struct {
    hy_specs steps; /* the user's own */

    bool prepare; /* add the steps that the method needs, with these two among them: */
    bool pool, scale;
    int64_t inner_folds;      /* for tuning; negative leaves out each row or group in turn */
    bool standardise;         /* even for a method that would take the columns in their own units */
    const hy_model *replayed; /* of a stream: the steps of earlier passes, which are met again */
    const char *exposure;     /* the column that the target is in proportion to, or NULL */
    const char *time;         /* the column that is followed forward, or NULL */
    hy_output_plan outputs;
} hy_preparation;

static inline const hy_fitted *hy_final_stage(const hy_model *model) {
    return &model->stages.items[model->stages.count - 1];
}

/* The schema of what its steps make. It lives in `arena` and the model. */
const hy_table *hy_output_schema(hy_run *run, hy_arena *arena, const hy_model *model);

/* hy_add_stage for a fit, which needs a column to learn from. */
hy_fitted *hy_start_stage(hy_run *run, hy_model *model, const hy_spec *spec);

/* Appends a stage and fits it. `warm_start` may be NULL. */
bool hy_fit_stage(hy_run *run, hy_model *model, const hy_spec *spec, const hy_fitted *warm_start,
                  const hy_data *data);

/* Passes `x` through one fitted step. `training` says that these are the very rows that it was
 * fitted to. */
const hy_table *hy_apply_step(hy_run *run, hy_arena *arena, const hy_fitted *step,
                              const hy_table *x, bool training);

/* Calls `fit` for each step that comes before the method, in turn. That must leave in `data` what
 * the step makes, which decides the later ones. */
typedef bool (*hy_step_fitter)(void *job, const hy_spec *step);
bool hy_walk_steps(hy_run *run, hy_arena *arena, const hy_preparation *preparation,
                   const hy_spec *spec, hy_data *data, hy_step_fitter fit, void *job);

/* Fills a zeroed model with the steps alone, and passes `data` through them. */
bool hy_fit_steps(hy_run *run, hy_arena *arena, const hy_preparation *preparation,
                  const hy_spec *spec, hy_model *model, hy_data *data);

/* Fills a zeroed model, from specs without variants. `warm_start` is NULL, or a fit of the same
 * method to the same rows. */
bool hy_fit_pipeline(hy_run *run, const hy_data *data, const hy_preparation *preparation,
                     const hy_spec *spec, const hy_model *warm_start, hy_model *model);

/* Whether the steps for a method with these needs would learn anything from the rows beyond which
 * levels there are. Sets `coded` if there would be a one-hot step. */
bool hy_steps_learn(hy_run *run, const hy_table *x, const hy_preparation *preparation,
                    unsigned needs, bool *coded);

/* What its predictions hold, after any output stages. */
hy_output_kind hy_model_gives(const hy_model *model);

static inline const hy_clustering *hy_clustering_in(const hy_model *model) {
    return hy_final_stage(model)->method->clusterer->clustering(hy_final_stage(model));
}

/* Fails unless the model is a predictor or a clustering. */
bool hy_require_predictor(hy_run *run, const hy_model *model);

/* Appends a stage with its schemas set and its state empty. */
hy_fitted *hy_add_stage(hy_run *run, hy_model *model, const hy_spec *spec);

/* The table's columns as the schema `inputs` has them: by name, in its order and with its levels.
 */
const hy_table *hy_match_columns(hy_run *run, hy_arena *arena, const hy_table *inputs,
                                 const hy_table *table);

/* Matches the table's columns to the model's and applies the steps, giving the method's input. */
const hy_table *hy_apply_steps(hy_run *run, hy_arena *arena, const hy_model *model,
                               const hy_table *table, bool training);

static inline const hy_table *hy_prepare_rows(hy_run *run, hy_arena *arena, const hy_model *model,
                                              const hy_table *table) {
    return hy_apply_steps(run, arena, model, table, false);
}

/* Undoes what steps did to a regression target. Gives NULL on failure, and otherwise, if there is
 * an arena, the name of what the method learnt. */
const char *hy_restore_target(hy_run *run, hy_arena *arena, const hy_model *model, double *values,
                              size_t count);

/* The prediction for rows that have been through the steps. NULL on failure, or if `prepared` is.
 */
const hy_prediction *hy_predict_prepared(hy_run *run, hy_arena *arena, const hy_model *model,
                                         const hy_table *prepared);

/* hy_predict_prepared for a caller who of classes wants only the labels. */
const hy_prediction *hy_predict_labels(hy_run *run, hy_arena *arena, const hy_model *model,
                                       const hy_table *prepared);

/* The distances to the clusters, or the scores behind the probabilities: `width` for each row. */
double *hy_predict_scores(hy_run *run, hy_arena *arena, const hy_model *model,
                          const hy_table *prepared, size_t *width);

/* The prediction for a table as the user gave it. NULL on failure. */
const hy_prediction *hy_predict_rows(hy_run *run, hy_arena *arena, const hy_model *model,
                                     const hy_table *table);

/* Appends the column `prediction` and, if `by_class`, p_ or score_ for each class. They point into
 * `predicted`. */
bool hy_add_predictions(hy_run *run, hy_table *table, const hy_target *target,
                        const hy_prediction *predicted, bool by_class);

/* Starts a table of results with copies of the user's columns. */
bool hy_keep_columns(hy_run *run, const hy_table *table, hy_strings keep, hy_table *out);

/* The output's own columns keep their names, which programs rely on, so kept ones give way. */
bool hy_rename_kept_columns(hy_run *run, hy_table *out, size_t kept);

/* Appends a copy of each of x's features to `out` as a column. A column already in `out` is renamed
 * if a feature has its name. */
bool hy_add_features(hy_run *run, const hy_table *x, hy_table *out);

/* Gives a new model the notation of its table, which may be NULL. One that `prepares` its columns
 * reads new rows as a file's are, even if it learnt from a table in memory. */
bool hy_remember_notation(hy_run *run, const hy_notation *notation, bool prepares, hy_model *model);

/* The names of all the table's columns, and whether none was its own. */
bool hy_remember_layout(hy_run *run, hy_arena *arena, const hy_table *table, hy_strings *layout,
                        bool *headerless);

#endif

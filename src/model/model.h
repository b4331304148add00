/* A model is a pipeline: the input schema, then fitted steps, then the fitted method. */
#ifndef HY_MODEL_MODEL_H
#define HY_MODEL_MODEL_H

#include "hyalo/model.h"
#include "model/registry.h"

struct hy_model {
    hy_pool pool;
    const hy_table *inputs;
    hy_target target;
    double *prior;     /* the baseline prediction */
    size_t rows;       /* that it learnt from */
    hy_strings layout; /* every column of the training table, for files without a header */
    bool headerless;
    HY_VECTOR(hy_fitted) stages;
};

/* How to get from the columns to the method. */
typedef struct {
    hy_specs steps; /* the user's own */
    bool pool;
} hy_preparation;

static inline const hy_fitted *hy_final_stage(const hy_model *model) {
    return &model->stages.items[model->stages.count - 1];
}

/* Fills a zeroed model. With `steps_only` it stops before the method, having given the notes. */
bool hy_fit_pipeline(hy_run *run, const hy_data *data, const hy_preparation *preparation,
                     const hy_spec *spec, bool steps_only, hy_model *model);

/* Appends a stage with its schemas set and its state empty. */
hy_fitted *hy_add_stage(hy_run *run, hy_model *model, const hy_spec *spec);

/* The table's columns as the schema `inputs` has them: by name, in its order and with its levels.
 */
const hy_table *hy_match_columns(hy_run *run, hy_pool *pool, const hy_table *inputs,
                                 const hy_table *table);

/* Matches the table's columns to the model's and applies the steps, giving the method's input. */
const hy_table *hy_prepare_rows(hy_run *run, hy_pool *pool, const hy_model *model,
                                const hy_table *table);

/* The method's outputs for prepared rows. */
double *hy_outputs_for(hy_run *run, hy_pool *pool, const hy_model *model, const hy_table *prepared);

/* Appends `prediction` and, with `probabilities`, a p_<class> column for each class. They point
 * into `outputs`, where NaN marks a row with no prediction. */
bool hy_add_predictions(hy_run *run, hy_table *table, const hy_target *target,
                        const double *outputs, bool probabilities);

void hy_summarise_model(hy_run *run, const hy_model *model, const hy_show_options *options,
                        hy_report *report);

#endif

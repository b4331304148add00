/* Applying a model, for a whole table and for batches alike. */
#ifndef HY_PIPELINE_PREDICT_H
#define HY_PIPELINE_PREDICT_H

#include "io/read.h"
#include "pipeline/model.h"

static inline hy_read_hints hy_hints_of(const hy_model *model) {
    return (hy_read_hints){.inputs = model->inputs,
                           .layout = model->layout,
                           .target = model->target.task ? model->target.name : NULL,
                           .target_is_label = model->target.task == HY_CLASSIFICATION,
                           .headerless = model->headerless,
                           .labels = model->target.labels};
}

/* Adds the column `strength`, for a clustering that has it. NULL stands for the training rows. */
bool hy_add_strengths(hy_run *run, const hy_model *model, const hy_table *prepared, hy_table *out);

/* Each fills a zeroed table, with the options of its public call. */
bool hy_predict_into(hy_run *run, const hy_model *model, const hy_table *table, hy_options options,
                     hy_table *out);
bool hy_transform_into(hy_run *run, const hy_model *model, const hy_table *table,
                       hy_options options, hy_table *out);

/* Fails, saying what to do, unless a predictor or clustering has each of those that is asked for.
 */
bool hy_check_outputs_asked(hy_run *run, const hy_model *model, bool proba, bool scores,
                            bool interval);

#endif

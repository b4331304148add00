/* hy_model_read and hy_predict. */
#include <string.h>

#include "io/read.h"
#include "model/model.h"

hy_status hy_model_read(const hy_context *context, const hy_model *model, const char *path,
                        hy_options options, hy_table **table, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    hy_read_hints hints = {model->inputs, model->layout, model->target.name,
                           model->target.task == HY_CLASSIFICATION, model->headerless};
    hy_read(&run, path, options, &hints, table);
    return hy_run_end(&run);
}

bool hy_add_predictions(hy_run *run, hy_table *table, const hy_target *target,
                        const double *outputs, bool probabilities) {
    hy_pool *pool = &table->pool;
    if (target->task == HY_REGRESSION)
        return HY_PUSH(run, pool, table->columns, hy_number_column("prediction", outputs));
    size_t width = target->labels.count;
    int32_t *classes = HY_NEW(run, pool, int32_t, table->rows);
    hy_strings labels;
    HY_TRY(classes && hy_copy_strings(run, pool, target->labels, &labels));
    for (size_t row = 0; row < table->rows; row++)
        classes[row] = isnan(outputs[row * width])
                           ? HY_MISSING
                           : (int32_t)hy_argmax(outputs + row * width, width);
    HY_TRY(HY_PUSH(run, pool, table->columns, hy_category_column("prediction", classes, labels)));
    for (size_t k = 0; probabilities && k < width; k++) {
        hy_column column = hy_number_column(hy_format(run, pool, "p_%s", labels.items[k]),
                                            outputs + (table->rows ? k : 0));
        column.stride = (ptrdiff_t)width;
        HY_TRY(HY_PUSH(run, pool, table->columns, column));
    }
    return hy_ok(run);
}

typedef struct {
    bool proba;
    hy_strings keep;
} predict_options;

static const hy_param predict_params[] = {
    {HY_PARAM(predict_options, proba, HY_BOOL)},
    {HY_PARAM(predict_options, keep, HY_LIST)},
    {0},
};

/* The output's own columns keep their names, which programs rely on. */
static bool rename_kept_columns(hy_run *run, hy_table *out, size_t kept) {
    HY_SCRATCH(scratch);
    hy_dictionary taken = {0};
    for (size_t j = kept ? out->columns.count : 0; j-- > 0;) {
        const char **name = &out->columns.items[j].name;
        while (hy_ok(run) && hy_dictionary_find(&taken, *name, strlen(*name)) >= 0)
            *name = hy_format(run, &out->pool, "input_%s", *name);
        hy_dictionary_add(run, &scratch, &taken, *name, strlen(*name));
    }
    return hy_ok(run);
}

static bool predict(hy_run *run, const hy_model *model, const hy_table *table, hy_options options,
                    hy_table *out) {
    HY_SCRATCH(scratch);
    predict_options chosen = {0};
    HY_TRY(out && hy_parse_options(run, &scratch, predict_params, options, &chosen));
    HY_REQUIRE(!chosen.proba || model->target.task == HY_CLASSIFICATION, run, HY_BAD_USAGE,
               "--proba needs a classifier, and this model predicts a number");
    out->rows = table->rows;
    for (size_t i = 0, index; i < chosen.keep.count; i++) {
        hy_column kept;
        HY_TRY(hy_find_column(run, table, chosen.keep.items[i], &index) &&
               hy_copy_column(run, &out->pool, &table->columns.items[index], NULL, table->rows,
                              &kept) &&
               HY_PUSH(run, &out->pool, out->columns, kept));
    }
    bool outputs_are_kept = chosen.proba || model->target.task == HY_REGRESSION;
    const double *outputs = hy_outputs_for(run, outputs_are_kept ? &out->pool : &scratch, model,
                                           hy_prepare_rows(run, &scratch, model, table));
    HY_TRY(outputs && hy_add_predictions(run, out, &model->target, outputs, chosen.proba));
    return rename_kept_columns(run, out, chosen.keep.count);
}

hy_status hy_predict(const hy_context *context, const hy_model *model, const hy_table *table,
                     hy_options options, hy_table **predictions, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    *predictions = hy_handle_new(&run, sizeof **predictions);
    predict(&run, model, table, options, *predictions);
    hy_drop_table_if_failed(&run, predictions);
    return hy_run_end(&run);
}

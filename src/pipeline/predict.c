/* Predictions and transformed rows as tables for the user. */
#include <string.h>

#include "methods/methods.h"
#include "pipeline/output_stages.h"
#include "pipeline/predict.h"
#include "pipeline/terms.h"
#include "pipeline/top_reasons.h"
#include "table/numbers.h"

static bool add_matrix(hy_run *run, hy_table *table, const char *prefix, const char *const *names,
                       const double *cells, size_t width) {
    for (size_t k = 0; k < width; k++) {
        const char *name = names ? hy_format(run, &table->arena, "%s%s", prefix, names[k])
                                 : hy_format(run, &table->arena, "%s%zu", prefix, k + 1);
        hy_column column = hy_number_column(name, cells + (table->rows ? k : 0));
        column.stride = (ptrdiff_t)width;
        HY_TRY(HY_PUSH(run, &table->arena, table->columns, column));
    }
    return hy_ok(run);
}

bool hy_add_predictions(hy_run *run, hy_table *table, const hy_target *target,
                        const hy_prediction *predicted, bool by_class) {
    hy_arena *arena = &table->arena;
    hy_strings labels;
    if (!predicted->labels)
        return HY_PUSH(run, arena, table->columns,
                       hy_number_column("prediction", predicted->outputs));
    return hy_copy_strings(run, arena, target->labels, &labels) &&
           HY_PUSH(run, arena, table->columns,
                   hy_category_column("prediction", predicted->labels, labels)) &&
           (!by_class || add_matrix(run, table, predicted->kind == HY_SCORES ? "score_" : "p_",
                                    labels.items, predicted->outputs, predicted->width));
}

typedef struct {
    bool proba, scores, contributions, leaf, pairs, sparse, names, inverse;
    double interval;
    int64_t reasons;
    hy_strings keep;
} predict_options;

static const hy_param predict_params[] = {
    {HY_PARAM(predict_options, proba, HY_BOOL)},
    {HY_PARAM(predict_options, scores, HY_BOOL)},
    {HY_PARAM(predict_options, contributions, HY_BOOL)},
    {HY_PARAM(predict_options, leaf, HY_BOOL)},
    {HY_PARAM(predict_options, pairs, HY_BOOL)},
    {HY_PARAM(predict_options, interval, HY_REAL), .min = 0.01, .max = 0.999},
    {HY_PARAM(predict_options, reasons, HY_INTEGER), .min = 1, .max = HY_MAX_REASONS},
    {HY_PARAM(predict_options, keep, HY_LIST)},
    {0},
};

static const hy_param transform_params[] = {
    {HY_PARAM(predict_options, sparse, HY_BOOL)},
    {HY_PARAM(predict_options, names, HY_BOOL), "true"},
    {HY_PARAM(predict_options, inverse, HY_BOOL)},
    {HY_PARAM(predict_options, keep, HY_LIST)},
    {0},
};

bool hy_rename_kept_columns(hy_run *run, hy_table *out, size_t kept) {
    HY_SCRATCH(scratch);
    hy_dictionary taken = {0};
    for (size_t j = kept ? out->columns.count : 0; j-- > 0;) {
        const char **name = &out->columns.items[j].name;
        while (hy_ok(run) && hy_dictionary_find(&taken, *name, strlen(*name)) >= 0)
            *name = hy_format(run, &out->arena, "input_%s", *name);
        hy_dictionary_add(run, &scratch, &taken, *name, strlen(*name));
    }
    return hy_ok(run);
}

static bool add_copy(hy_run *run, const hy_column *column, hy_table *out) {
    hy_column copy;
    HY_TRY(hy_copy_column(run, &out->arena, column, NULL, out->rows, &copy));
    copy.origin = NULL;
    return HY_PUSH(run, &out->arena, out->columns, copy);
}

bool hy_keep_columns(hy_run *run, const hy_table *table, hy_strings keep, hy_table *out) {
    out->rows = table->rows;
    for (size_t i = 0, index; i < keep.count; i++)
        HY_TRY(hy_find_column(run, table, keep.items[i], &index) &&
               add_copy(run, &table->columns.items[index], out));
    return true;
}

bool hy_check_outputs_asked(hy_run *run, const hy_model *model, bool proba, bool scores,
                            bool interval) {
    const hy_method *method = hy_final_stage(model)->method;
    hy_output_kind kind = hy_model_gives(model);
    HY_REQUIRE(kind != HY_CLUSTERS || (!proba && (!scores || method->clusterer->distances)), run,
               HY_BAD_USAGE, "%s has no %s", method->name, proba ? "probabilities" : "scores");
    HY_REQUIRE(kind != HY_VALUES || !(proba || scores), run, HY_BAD_USAGE,
               "%s needs a classifier, and this model predicts a number",
               hy_option_phrase(proba ? "proba" : "scores").text);
    HY_REQUIRE(
        kind != HY_SCORES || !proba, run, HY_BAD_USAGE,
        "this model has no probabilities; fit it as %s:probability=true, or use [[scores=true]]",
        method->name);
    HY_REQUIRE(!interval || hy_find_output_stage(model, &hy_intervals_method), run, HY_BAD_USAGE,
               "%s",
               kind == HY_VALUES
                   ? HY_SPELT("this model has no intervals; fit it again with [[intervals=true]]")
                   : HY_SPELT("[[interval]] is for a regression"));
    HY_REQUIRE(!scores || !proba, run, HY_BAD_USAGE,
               "give either [[proba=true]] or [[scores=true]]");
    HY_REQUIRE(kind != HY_PROBABILITIES || !scores || method->predictor->decide, run, HY_BAD_USAGE,
               "this model has no scores apart from its probabilities, which [[proba=true]] gives");
    return true;
}

static bool add_scores(hy_run *run, const hy_model *model, const hy_table *prepared,
                       hy_table *out) {
    bool clusters = hy_model_gives(model) == HY_CLUSTERS;
    size_t width;
    const double *scores = hy_predict_scores(run, &out->arena, model, prepared, &width);
    return scores && add_matrix(run, out, clusters ? "distance_" : "score_",
                                clusters ? NULL : model->target.labels.items, scores, width);
}

static bool add_contributions(hy_run *run, const hy_model *model, const hy_table *prepared,
                              hy_table *out) {
    HY_SCRATCH(scratch);
    hy_model_terms terms;
    HY_TRY(hy_list_model_terms(run, &scratch, model, &terms));
    size_t scores = terms.scores.names.count, width = terms.names.count * scores;
    const char **names = HY_NEW(run, &scratch, const char *, width);
    double *amounts = hy_allocate(run, &out->arena, out->rows, width * sizeof *amounts),
           *bases = HY_COPY(run, &out->arena, double, terms.scores.bases, scores);
    HY_TRY(hy_ok(run) && hy_contribute_prepared(run, model, &terms, prepared, amounts));
    for (size_t k = 0; k < scores; k++) {
        const char *suffix =
            scores > 1 ? hy_format(run, &scratch, "_to_%s", terms.scores.names.items[k]) : "";
        hy_column base = hy_number_column(hy_format(run, &out->arena, "base%s", suffix), bases + k);
        base.stride = 0;
        HY_TRY(HY_PUSH(run, &out->arena, out->columns, base));
        for (size_t term = 0; term < terms.names.count; term++)
            names[term * scores + k] =
                hy_format(run, &scratch, "%s%s", terms.names.items[term], suffix);
    }
    return add_matrix(run, out, "from_", names, amounts, width);
}

static bool add_interval(hy_run *run, const hy_model *model, const hy_table *prepared,
                         const hy_prediction *predicted, double level, hy_table *out) {
    const hy_fitted *stage = hy_find_output_stage(model, &hy_intervals_method);
    double *lower = HY_NEW(run, &out->arena, double, out->rows),
           *upper = HY_NEW(run, &out->arena, double, out->rows);
    return lower && upper &&
           stage->method->output_stage->bound(run, stage, prepared, predicted->outputs, level,
                                              lower, upper) &&
           HY_PUSH(run, &out->arena, out->columns, hy_number_column("lower", lower)) &&
           HY_PUSH(run, &out->arena, out->columns, hy_number_column("upper", upper));
}

static bool add_leaves(hy_run *run, const hy_model *model, const hy_table *prepared,
                       hy_table *out) {
    const hy_fitted *last = hy_final_stage(model);
    HY_REQUIRE(last->method->predictor && last->method->predictor->leaves, run, HY_BAD_USAGE,
               "this model is %s, and only tree has one leaf for each row", last->method->name);
    double *nodes = HY_NEW(run, &out->arena, double, out->rows);
    HY_TRY(nodes);
    last->method->predictor->leaves(last, prepared, nodes);
    return HY_PUSH(run, &out->arena, out->columns, hy_number_column("leaf", nodes));
}

static bool add_pair_scores(hy_run *run, const hy_model *model, const hy_table *prepared,
                            hy_table *out) {
    const hy_fitted *last = hy_final_stage(model);
    size_t classes = model->target.labels.count, width = classes * (classes - 1) / 2;
    HY_REQUIRE(classes && last->method->predictor->pair_scores, run, HY_BAD_USAGE,
               "%s has no scores for pairs of classes", last->method->name);
    double *scores = hy_allocate(run, &out->arena, out->rows, width * sizeof *scores);
    return scores && last->method->predictor->pair_scores(run, last, prepared, scores) &&
           add_matrix(run, out, "pair_", NULL, scores, width);
}

bool hy_add_strengths(hy_run *run, const hy_model *model, const hy_table *prepared, hy_table *out) {
    const hy_fitted *last = hy_final_stage(model);
    if (!last->method->clusterer || !last->method->clusterer->strengths)
        return hy_ok(run);
    double *strengths = HY_NEW(run, &out->arena, double, out->rows);
    return hy_ok(run) && last->method->clusterer->strengths(run, last, prepared, strengths) &&
           HY_PUSH(run, &out->arena, out->columns, hy_number_column("strength", strengths));
}

bool hy_predict_into(hy_run *run, const hy_model *model, const hy_table *table, hy_options options,
                     hy_table *out) {
    HY_SCRATCH(scratch);
    predict_options chosen = {0};
    HY_TRY(out && hy_parse_options(run, &scratch, predict_params, options, &chosen) &&
           hy_require_predictor(run, model) &&
           hy_check_outputs_asked(run, model, chosen.proba, chosen.scores, chosen.interval > 0));
    const hy_table *prepared = hy_prepare_rows(run, &scratch, model, table);
    const hy_prediction *predicted =
        (chosen.proba || chosen.scores ? hy_predict_prepared : hy_predict_labels)(run, &out->arena,
                                                                                  model, prepared);
    HY_TRY(predicted && hy_keep_columns(run, table, chosen.keep, out));
    bool by_class = predicted->kind == HY_SCORES ? chosen.scores : chosen.proba;
    HY_TRY(hy_add_predictions(run, out, &model->target, predicted, by_class));
    if (predicted->labels && !by_class)
        hy_release(&out->arena, predicted->outputs);
    return hy_add_strengths(run, model, prepared, out) &&
           (chosen.interval == 0 ||
            add_interval(run, model, prepared, predicted, chosen.interval, out)) &&
           (!chosen.reasons || hy_add_top_reasons(run, model, prepared, predicted->labels,
                                                  (size_t)chosen.reasons, out)) &&
           (!chosen.scores || by_class || add_scores(run, model, prepared, out)) &&
           (!chosen.pairs || add_pair_scores(run, model, prepared, out)) &&
           (!chosen.leaf || add_leaves(run, model, prepared, out)) &&
           (!chosen.contributions || add_contributions(run, model, prepared, out)) &&
           hy_rename_kept_columns(run, out, chosen.keep.count);
}

static bool add_compressed(hy_run *run, const hy_table *x, hy_arena *owner, bool named,
                           hy_table *out) {
    HY_SCRATCH(scratch);
    hy_strings names = {HY_NEW(run, &scratch, const char *, named ? hy_feature_count(x) : 0),
                        named ? hy_feature_count(x) : 0};
    for (size_t j = 0; j < x->columns.count; j++)
        HY_REQUIRE(!hy_has_levels(&x->columns.items[j]), run, HY_BAD_USAGE,
                   "column '%.80s' holds strings, which a sparse block cannot",
                   x->columns.items[j].name);
    for (size_t j = 0; names.items && j < names.count; j++)
        names.items[j] = hy_feature_name(run, &scratch, x, j);
    if (owner)
        out->sparse = (hy_sparse){.width = x->sparse.width,
                                  .names = {0},
                                  .starts = hy_adopt(&out->arena, owner, x->sparse.starts),
                                  .indices = hy_adopt(&out->arena, owner, x->sparse.indices),
                                  .values = hy_adopt(&out->arena, owner, x->sparse.values)};
    return hy_ok(run) && (owner || hy_compress(run, &out->arena, x, &out->sparse)) &&
           hy_copy_strings(run, &out->arena, names, &out->sparse.names);
}

bool hy_add_features(hy_run *run, const hy_table *x, hy_table *out) {
    HY_SCRATCH(scratch);
    size_t kept = out->columns.count;
    HY_TRY(x = hy_spread_sparse(run, &scratch, x));
    for (size_t j = 0; j < x->columns.count; j++) {
        HY_TRY(add_copy(run, &x->columns.items[j], out));
        int32_t *codes = (int32_t *)out->columns.items[out->columns.count - 1].codes;
        for (size_t row = 0; codes && row < out->rows; row++)
            codes[row] = HY_MAX(codes[row], HY_MISSING); /* an unseen level has no name any more */
    }
    return hy_rename_kept_columns(run, out, kept);
}

/* The table has the columns that the model gives. */
static const hy_table *invert(hy_run *run, hy_arena *arena, const hy_model *model,
                              const hy_table *table) {
    const hy_fitted *last = hy_final_stage(model);
    if (!last->method->embedder || !last->method->embedder->invert) {
        hy_set_error(run, HY_BAD_USAGE, "%s has no inverse; pca and gplvm have",
                     last->method->name);
        return NULL;
    }
    const hy_table *schema = hy_apply_step(run, arena, last, last->inputs, false),
                   *y = schema ? hy_match_columns(run, arena, schema, table) : NULL;
    hy_table *x = y ? hy_table_like(run, arena, y) : NULL;
    return x && last->method->embedder->invert(run, last, y, arena, x) ? x : NULL;
}

bool hy_transform_into(hy_run *run, const hy_model *model, const hy_table *table,
                       hy_options options, hy_table *out) {
    HY_SCRATCH(scratch);
    predict_options chosen = {0};
    HY_TRY(out && hy_parse_options(run, &scratch, transform_params, options, &chosen) &&
           hy_keep_columns(run, table, chosen.keep, out));
    const hy_table *x = (chosen.inverse ? invert : hy_prepare_rows)(run, &scratch, model, table);
    HY_TRY(x);
    if (!chosen.sparse)
        return hy_add_features(run, x, out);
    /* A block that the steps made whole, as they do of texts, changes hands without a copy. */
    return add_compressed(
        run, x, !table->sparse.width && !x->columns.count && x->sparse.width ? &scratch : NULL,
        chosen.names, out);
}

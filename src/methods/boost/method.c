/* The `boost` method: its parameters, its part of the model file and its descriptor. */
#include "core/number.h"
#include "estimator/monotone.h"
#include "estimator/reasons.h"
#include "methods/boost/boost.h"
#include "methods/methods.h"
#include "trees/ensemble.h"
#include <string.h>

#define PARAM(field, kind) HY_PARAM(hy_boost_params, field, kind)
static const hy_param params[] = {
    {PARAM(learning_rate, HY_REAL), "auto", "auto", .max = 1, .positive = true,
     .help = "The share of each tree's step that is taken; auto rises with the rows"},
    {PARAM(max_iter, HY_INTEGER), "auto", "auto", .min = 1, .max = 1e6,
     .help = "The most rounds; auto is 1000, or 100 without early stopping"},
    {PARAM(max_leaf_nodes, HY_INTEGER), "auto", "auto", .min = 2, .max = HY_MAX_BOOSTED_LEAVES,
     .help = "The most leaves in a tree; auto rises with the rows"},
    {PARAM(max_depth, HY_INTEGER), "none", "none", .min = 1,
     .help = "The most splits between the root and a leaf"},
    {PARAM(min_samples_leaf, HY_INTEGER), "1", .min = 1,
     .help = "The fewest sampled rows in a leaf"},
    {PARAM(l2_regularization, HY_REAL), "auto", "auto", .max = 1e30,
     .help = "The penalty on the squares of the leaves; auto is the Hessian of five average rows"},
    HY_MONOTONE_PARAM(hy_boost_params),
    HY_LOSS_PARAMS(hy_boost_params),
    HY_CLASS_WEIGHT_PARAM(hy_boost_params),
    {PARAM(max_bins, HY_INTEGER), "auto", "auto", .min = 2, .max = HY_MAX_VALUE_BINS,
     .help = "The most ranges that a number is cut into; auto rises with the rows"},
    {PARAM(subsample, HY_REAL), "auto", "auto", .min = 0.01, .max = 1,
     .help = "About the share of rows that a tree's splits are chosen on, those with large errors "
             "more often; auto is 0.5, or 0.25 of many classes"},
    {PARAM(max_features, HY_REAL), "0.5", .max = 1, .positive = true,
     .help = "The chance that a column is tried for a split"},
    {PARAM(split_noise, HY_REAL), "auto", "auto", .max = 1000,
     .help = "Each cut's gain is multiplied by a uniform random number to this power; auto is 1.5, "
             "or 16 for many classes"},
    {PARAM(early_stopping, HY_BOOL), "true",
     .help = "Holds out rows, and stops when their loss no longer falls"},
    {PARAM(bags, HY_INTEGER), "auto", "auto", .min = 1, .max = 100,
     .help = "The boosters that are averaged, each of which holds out other rows; auto is 8 for a "
             "small table and 1 for a tall one"},
    {PARAM(validation_fraction, HY_REAL), "0.125", .min = 0.001, .max = 0.9,
     .help = "The most of the rows that a bag holds out"},
    {PARAM(n_iter_no_change, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "The rounds to wait for a lower loss; auto is 10, and a fifth of those so far"},
    {PARAM(tol, HY_REAL), "auto", "auto", .max = 1e300,
     .help = "The least fall in the mean held-out loss that counts; auto is a ten-thousandth of "
             "all the fall so far"},
    {0},
};

static unsigned needs(const void *given) {
    return HY_NEEDS_FLOOR;
}

static double cost(hy_shape shape) {
    double columns = shape.columns + fmin(shape.sparse_width, 1000) + 20;
    return (fmin(shape.rows, 3000) * 6 + shape.rows + 5000) * columns * 3e-7 *
           (shape.classes > 2 ? shape.classes / 2 : 1);
}

static hy_value_loss loss_of(const hy_fitted *self, const hy_data *data) {
    const hy_boost_params *chosen = self->params;
    const hy_boost *model = self->state;
    return model->bases
               ? model->loss
               : hy_named_loss(chosen->loss, chosen->power, chosen->quantile, data && data->counts);
}

/* A number's moving bins end with its last, or go on to the missing ones. */
static bool is_valid_split(const hy_boost *model, const hy_bin_split *split, size_t position) {
    HY_TRY(split->column < model->n_columns && split->leaf < position &&
           model->gains[split->column] > 0);
    const hy_bins *bins = &model->columns[split->column];
    size_t high = (size_t)split->low + split->span;
    return bins->of_level || (split->low && split->low <= bins->values &&
                              (high == UINT8_MAX || high + 1 == bins->values));
}

/* In the file a split's leaf, low and span are the bytes of one number, from the lowest. */
static bool archive_splits(const hy_archive *archive, hy_boost *model, size_t trees) {
    HY_SCRATCH(scratch);
    size_t total = model->starts[trees];
    uint32_t *cuts = HY_NEW(archive->run, &scratch, uint32_t, total);
    HY_TRY(cuts);
    for (size_t i = 0; i < total; i++) {
        hy_bin_split split = model->splits[i];
        cuts[i] = split.leaf | (uint32_t)split.low << 8 | (uint32_t)split.span << 16;
    }
    HY_TRY(hy_archive_member(archive, "split_columns", HY_U32, &model->splits->column,
                             sizeof *model->splits, total) &&
           hy_archive_member(archive, "split_cuts", HY_U32, cuts, sizeof *cuts, total));
    bool valid = true;
    for (size_t tree = 0; archive->loading && tree < trees; tree++) {
        size_t first = model->starts[tree], count = model->starts[tree + 1] - first;
        hy_bin_split *splits = model->splits + first;
        splits[0] = (hy_bin_split){0};
        for (size_t s = 1; s < count; s++) {
            uint32_t cut = cuts[first + s];
            splits[s] = (hy_bin_split){splits[s].column, (uint8_t)cut, (uint8_t)(cut >> 8),
                                       (uint8_t)(cut >> 16)};
            valid &= is_valid_split(model, &splits[s], s);
        }
        hy_link_splits(splits, count);
    }
    return hy_archive_check(archive, valid, "split_cuts");
}

static bool archive_leaves(const hy_archive *archive, hy_boost *model, size_t total) {
    HY_TRY(hy_archive_member(archive, "values", HY_F32, &model->leaves->value,
                             sizeof *model->leaves, total) &&
           hy_archive_member(archive, "weights", HY_F32, &model->leaves->weight,
                             sizeof *model->leaves, total));
    bool valid = true;
    for (const hy_boosted_leaf *leaf = model->leaves; leaf < model->leaves + total; leaf++)
        valid &= isfinite(leaf->value) && isfinite(leaf->weight) && leaf->weight > 0;
    return hy_archive_check(archive, valid, "values");
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_boost *model = self->state;
    size_t scores = hy_score_count(self->target);
    HY_TRY(hy_archive_loss(archive, self->target, &model->loss) &&
           hy_archive_count(archive, "rounds", &model->rounds) &&
           hy_archive_size(archive, "bags", &model->bags, 100) &&
           hy_archive_finite(archive, "bases", &model->bases, scores) &&
           hy_archive_real(archive, "scale", &model->scale) &&
           hy_archive_bins(archive, "columns", self->inputs, &model->columns, &model->n_columns) &&
           hy_archive_finite(archive, "gains", &model->gains, model->n_columns));
    size_t trees = scores * hy_trees_of_a_score(model),
           total = archive->loading ? 0 : model->starts[trees];
    HY_TRY(hy_archive_count(archive, "n_leaves", &total) &&
           hy_archive_array(archive, "starts", HY_U32, &model->starts, trees + 1));
    bool valid = !model->starts[0] && model->starts[trees] == total && fabs(model->scale) < 1e150;
    for (size_t tree = 0; tree < trees; tree++)
        valid &= model->starts[tree] < model->starts[tree + 1] &&
                 model->starts[tree + 1] - model->starts[tree] <= HY_MAX_BOOSTED_LEAVES;
    for (size_t k = 0; k < scores; k++)
        valid &= fabs(model->bases[k]) < 1e150;
    HY_TRY(hy_archive_check(archive, valid, "starts"));
    if (archive->loading) {
        model->splits = HY_NEW(archive->run, archive->arena, hy_bin_split, total);
        model->leaves = HY_NEW(archive->run, archive->arena, hy_boosted_leaf, total);
    }
    return hy_ok(archive->run) && archive_splits(archive, model, trees) &&
           archive_leaves(archive, model, total);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    const hy_boost *model = self->state;
    const hy_boost_params *chosen = self->params;
    size_t trees = hy_score_count(self->target) * hy_trees_of_a_score(model);
    uint32_t *features = HY_NEW(run, &scratch, uint32_t, model->n_columns);
    hy_put_count(run, object, "iterations", model->rounds);
    hy_put_count(run, object, "n_trees", trees);
    hy_put_count(run, object, "n_leaves", model->starts[trees]);
    hy_put_string(run, object, "loss", hy_loss_names[model->loss.kind]);
    hy_view_text(
        run, report, "It adds up %s tree%s with %s leaves in all, from %zu round%s%s%s.",
        hy_grouped(trees).text, hy_plural(trees), hy_grouped(model->starts[trees]).text,
        model->rounds, hy_plural(model->rounds),
        model->bags > 1 ? hy_format(run, &scratch, " in each of %zu bags", model->bags) : "",
        !chosen->early_stopping                    ? ""
        : model->rounds < (size_t)chosen->max_iter ? ", by when held-out rows had stopped improving"
                                                   : ", which is the limit (max_iter)");
    for (size_t j = 0; features && j < model->n_columns; j++)
        features[j] = (uint32_t)model->columns[j].feature;
    if (features)
        hy_view_gains(run, self, model->gains, features, model->n_columns, options, report, object);
}

static bool take_round(hy_run *run, const hy_fitted *self, size_t round, hy_fitted *member) {
    const hy_boost *whole = self->state;
    hy_boost *own = member->state;
    size_t scores = hy_score_count(self->target), bags = whole->bags,
           room = scores * bags * HY_MAX_BOOSTED_LEAVES;
    HY_REQUIRE(round < HY_MAX(whole->rounds, 1), run, HY_BAD_USAGE, "the model has %zu rounds",
               whole->rounds);
    *(hy_boost_params *)member->params = *(const hy_boost_params *)self->params;
    *own = *whole;
    own->rounds = whole->rounds > 0;
    own->bases = round ? HY_NEW(run, member->arena, double, scores) : whole->bases;
    own->starts = HY_NEW(run, member->arena, uint32_t, scores * bags + 1);
    own->splits = HY_NEW(run, member->arena, hy_bin_split, room);
    own->leaves = HY_NEW(run, member->arena, hy_boosted_leaf, room);
    for (size_t i = 0; hy_ok(run) && i < scores * hy_trees_of_a_score(own); i++) {
        const uint32_t *start =
            whole->starts + i / bags * hy_trees_of_a_score(whole) + round * bags + i % bags;
        uint32_t count = start[1] - start[0];
        memcpy(own->splits + own->starts[i], whole->splits + *start, count * sizeof *own->splits);
        memcpy(own->leaves + own->starts[i], whole->leaves + *start, count * sizeof *own->leaves);
        own->starts[i + 1] = own->starts[i] + count;
    }
    return hy_ok(run);
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .opaque = true,
    .cost = cost,
    .member = take_round,
    .member_method = "boost",
    .loss = loss_of,
    .predict = hy_predict_boost,
    .decide = hy_score_boost,
    .explain = hy_explain_by_contributions,
    .contributor = &hy_boost_contributor,
};

const hy_method hy_boost_method = {
    .name = "boost",
    .title = "boosted ensemble",
    .purpose = "Gradient-boosted trees: the most accurate where many columns interact",
    .details = "Numbers are cut into bins, so its splits are approximate. Categories and missing "
               "values go in as they are, and a value that training never had takes the heavier "
               "side. It stops when held-out rows stop improving. Nobody can read the whole model, "
               "but each prediction has exact Shapley values as its reasons.",
    .params = params,
    .params_size = sizeof(hy_boost_params),
    .state_size = sizeof(hy_boost),
    .needs = needs,
    .fit = hy_fit_boost,
    .archive = archive_state,
    .summarise = summarise,
    .lower = hy_lower_boost,
    .predictor = &predictor,
};

/* The `additive` method: its parameters, its part of the model file and its descriptor. */
#include "estimator/monotone.h"
#include "estimator/reasons.h"
#include "methods/additive/additive.h"
#include "methods/methods.h"

#define PARAM(field, kind) HY_PARAM(hy_additive_params, field, kind)
static const hy_param params[] = {
    {PARAM(interactions, HY_INTEGER), "auto", "auto", .max = 1000,
     .help = "The most pairs of columns that get a surface; 0 for none, and auto is 30. A pair is "
             "kept only if it earns its place"},
    HY_MONOTONE_PARAM(hy_additive_params),
    HY_LOSS_PARAMS(hy_additive_params),
    {PARAM(learning_rate, HY_REAL), "0.1", .min = 1e-4, .max = 1,
     .help = "The size of the first steps; they grow while the held-out loss keeps falling"},
    {PARAM(max_iter, HY_INTEGER), "2000", .min = 1, .help = "The most rounds over all the terms"},
    {PARAM(max_bins, HY_INTEGER), "254", .min = 2, .max = HY_MAX_VALUE_BINS,
     .help = "The most ranges that a number is cut into"},
    {PARAM(max_features, HY_INTEGER), "500", .min = 1,
     .help =
         "Of more columns or words than this, it uses those that correlate most with the target"},
    {0},
};

static unsigned needs(const void *given) {
    return HY_NEEDS_FLOOR;
}

static double cost(hy_shape shape) {
    return (shape.rows + 2000) * (shape.columns + 20) * (shape.classes > 2 ? shape.classes : 1) *
           2e-7;
}

static hy_value_loss loss_of(const hy_fitted *self, const hy_data *data) {
    const hy_additive_params *chosen = self->params;
    const hy_additive *model = self->state;
    return model->bases
               ? model->loss
               : hy_named_loss(chosen->loss, chosen->power, chosen->quantile, data && data->counts);
}

/* No sum of terms can then overflow. */
static bool archive_values(const hy_archive *archive, const char *key, double **values,
                           size_t count) {
    HY_TRY(hy_archive_finite(archive, key, values, count));
    bool valid = true;
    for (size_t i = 0; i < count; i++)
        valid &= fabs((*values)[i]) < 1e150;
    return hy_archive_check(archive, valid, key);
}

static bool archive_curve(const hy_archive *archive, size_t bins, size_t scores, hy_curve *curve) {
    return archive_values(archive, "values", &curve->values, bins * scores) &&
           archive_values(archive, "spreads", &curve->spreads, bins * scores) &&
           archive_values(archive, "shares", &curve->shares, bins);
}

static bool archive_surface(const hy_archive *archive, const hy_additive *model, size_t scores,
                            hy_surface *surface) {
    bool valid = model->n_curves > 0;
    for (size_t side = 0; valid && side < 2; side++) {
        hy_archive part;
        HY_TRY(hy_archive_child(archive, side ? "across" : "down", &part) &&
               hy_archive_size(&part, "curve", &surface->curves[side], model->n_curves - 1) &&
               hy_archive_size(&part, "size", &surface->sides[side], HY_MAX_SIDE));
        size_t bins = hy_bin_count(&model->bins[surface->curves[side]]);
        HY_TRY(hy_archive_array(&part, "places", HY_I32, &surface->places[side], bins));
        valid = surface->sides[side] > 0;
        for (size_t bin = 0; bin < bins; bin++)
            valid &= surface->places[side][bin] < (int32_t)surface->sides[side];
    }
    size_t cells = surface->sides[0] * surface->sides[1];
    return hy_archive_check(archive, valid, "places") &&
           archive_values(archive, "values", &surface->values, cells * scores) &&
           archive_values(archive, "shares", &surface->shares, cells);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_additive *model = self->state;
    size_t scores = hy_score_count(self->target), count = model->n_curves;
    hy_archive curves, surfaces, item;
    HY_TRY(hy_archive_loss(archive, self->target, &model->loss) &&
           hy_archive_size(archive, "rounds", &model->rounds, (size_t)1 << 53) &&
           archive_values(archive, "bases", &model->bases, scores) &&
           hy_archive_bins(archive, "features", self->inputs, &model->bins, &model->n_curves) &&
           hy_archive_list(archive, "curves", &count, &curves) &&
           hy_archive_check(archive, count == model->n_curves, "curves") &&
           hy_archive_list(archive, "surfaces", &model->n_surfaces, &surfaces));
    if (archive->loading) {
        model->curves = HY_NEW(archive->run, archive->arena, hy_curve, count);
        model->surfaces = HY_NEW(archive->run, archive->arena, hy_surface, model->n_surfaces);
    }
    for (size_t j = 0; j < count; j++)
        HY_TRY(hy_ok(archive->run) && hy_archive_item(&curves, j, &item) &&
               archive_curve(&item, hy_bin_count(&model->bins[j]), scores, &model->curves[j]));
    for (size_t i = 0; i < model->n_surfaces; i++)
        HY_TRY(hy_ok(archive->run) && hy_archive_item(&surfaces, i, &item) &&
               archive_surface(&item, model, scores, &model->surfaces[i]));
    return hy_ok(archive->run);
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .cost = cost,
    .loss = loss_of,
    .predict = hy_predict_additive,
    .decide = hy_score_additive,
    .explain = hy_explain_by_contributions,
    .contributor = &hy_additive_contributor,
};

const hy_method hy_additive_method = {
    .name = "additive",
    .title = "additive model",
    .purpose = "A curve for each column and a few surfaces for pairs, added up",
    .details = "It is boosted in eight bags, each of which leaves out an eighth of the rows, and "
               "stops when those stop improving. Numbers are cut into bins, and beyond the range "
               "of training a curve stays level. A missing value has an effect of its own; an "
               "unseen level has the average effect. A curve's band shows how much the bags "
               "differ, and is no confidence interval.",
    .params = params,
    .params_size = sizeof(hy_additive_params),
    .state_size = sizeof(hy_additive),
    .needs = needs,
    .fit = hy_fit_additive,
    .archive = archive_state,
    .summarise = hy_summarise_additive,
    .lower = hy_lower_additive,
    .predictor = &predictor,
};

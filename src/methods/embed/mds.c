/* The `mds` embedding: classical multidimensional scaling. The squared distances are double-
 * centred, and the greatest eigenvectors of that matrix are the coordinates. */
#include "estimator/kept_rows.h"
#include "methods/embed/spectrum.h"

typedef struct {
    int64_t n_components;
    int metric;
    hy_strings columns;
} mds_params;

typedef struct {
    hy_embedding embedding;
    const hy_table *training; /* NULL for precomputed distances */
    hy_spectrum spectrum;
    double *residuals;
} mds_state;

static const hy_param params[] = {
    HY_COMPONENTS_PARAM(mds_params),
    {HY_PARAM(mds_params, metric, HY_CHOICE), "euclidean", HY_DISTANCE_WORDS,
     .help = "The distance; with precomputed the table is a square matrix of them"},
    HY_COLUMNS_PARAM(mds_params),
    {0},
};

static unsigned needs(const void *chosen) {
    return hy_needs_for_distance((hy_distance)((const mds_params *)chosen)->metric);
}

static hy_distance distance_of(const hy_fitted *self) {
    return (hy_distance)((const mds_params *)self->params)->metric;
}

typedef struct {
    const hy_space *training, *rows;
    const double *rdists; /* if they are all measured already */
} pairs;

static bool fill_tile(hy_run *run, const void *job, size_t tile, size_t count, double *out) {
    HY_SCRATCH(scratch);
    const pairs *p = job;
    hy_distance distance = p->rows->distance;
    hy_rows across =
        hy_some_rows((hy_rows){NULL, 0, p->rows->points.rows}, tile * HY_TILE, HY_TILE);
    hy_targets targets;
    if (distance == HY_PRECOMPUTED) {
        for (size_t j = 0; j < across.count; j++)
            for (size_t i = 0; i < count; i++)
                out[i * HY_TILE + j] = pow(hy_row(&p->rows->points, across.first + j)[i], 2);
        return true;
    }
    if (p->rdists) {
        size_t rows = p->rows->points.rows;
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < HY_TILE; j++)
                out[i * HY_TILE + j] =
                    j < across.count ? p->rdists[i * rows + across.first + j] : 0;
    } else {
        HY_TRY(hy_pack_targets(run, &scratch, p->rows, across, &targets));
        hy_measure(p->training, (hy_rows){NULL, 0, count}, &targets, out, HY_TILE);
    }
    for (size_t i = 0; distance != HY_EUCLIDEAN && i < count * HY_TILE; i++)
        out[i] = hy_distance_of(distance, out[i]) * hy_distance_of(distance, out[i]);
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const mds_params *chosen = self->params;
    mds_state *state = self->state;
    hy_space space;
    const hy_table *x = hy_start_embedding(run, &scratch, self, data, (hy_strings){0});
    HY_TRY(x && hy_set_dimensions(run, self, (double)chosen->n_components, x->rows, "rows") &&
           hy_training_space(run, &scratch, x, distance_of(self), &space) &&
           (chosen->metric == HY_PRECOMPUTED ||
            (state->training =
                 hy_copy_rows(run, self->arena, state->embedding.sets[0], x, NULL, x->rows))));
    pairs all = {&space, &space};
    HY_TRY(hy_measure_if_wide(run, &scratch, &space, NULL, x->rows, &all.rdists));
    hy_centring problem = {.tiles = {x->rows, fill_tile, &all, "distances"},
                           .distances = true,
                           .weights = data->weights,
                           .max_kept = 0,
                           .name = "mds",
                           .advice = "for Euclidean distances pca gives the same"};
    problem.max_kept = chosen->metric == HY_PRECOMPUTED || hy_feature_count(x) > 16 ? 0 : 1e9;
    size_t dimensions = state->spectrum.dimensions = state->embedding.dimensions;
    state->embedding.rows = x->rows;
    return (state->residuals = HY_NEW(run, self->arena, double, dimensions)) &&
           hy_solve_spectrum(run, self->arena, &scratch, &problem, &state->spectrum,
                             &state->embedding.coordinates) &&
           hy_residual_variances(run, &problem.tiles, state->embedding.coordinates, dimensions,
                                 state->residuals);
}

static bool embed(hy_run *run, const hy_fitted *self, const hy_table *x, double *out) {
    HY_SCRATCH(scratch);
    const mds_state *state = self->state;
    hy_space training, rows;
    const hy_table *chosen = hy_features_in_role(run, &scratch, self, x, HY_EMBEDDED);
    return chosen &&
           hy_spaces_for(run, &scratch, state->training, chosen, distance_of(self), &training,
                         &rows) &&
           hy_place_rows(run, &state->spectrum,
                         &(hy_tiles){x->rows, fill_tile, &(pairs){&training, &rows}}, out,
                         state->embedding.dimensions);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    mds_state *state = self->state;
    return hy_archive_embedding(archive, self, false) &&
           hy_archive_training(archive, state->embedding.sets[0], distance_of(self),
                               state->embedding.rows, &state->training) &&
           hy_archive_spectrum(archive, state->embedding.rows, state->embedding.dimensions,
                               &state->spectrum) &&
           hy_archive_array(archive, "residual_variances", HY_F64, &state->residuals,
                            state->embedding.dimensions);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const mds_state *state = self->state;
    hy_view_text(run, report, "It keeps %s distances as well as straight axes can.",
                 hy_distance_names[distance_of(self)]);
    hy_put_residual_variances(run, self, &state->spectrum, state->residuals, report, object);
}

static const hy_step step = {
    .transform = hy_transform_embedding,
    .transform_training = hy_recall_embedding,
};

const hy_method hy_mds_method = {
    .name = "mds",
    .purpose = "Coordinates that keep the distances between rows",
    .details = "Classical scaling, by the greatest positive eigenvalues. Time grows with the "
               "square of the rows; for Euclidean "
               "distances pca gives the same map in linear time. With metric=precomputed, a new "
               "row gives its distances to the training rows.",
    .params = params,
    .params_size = sizeof(mds_params),
    .state_size = sizeof(mds_state),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .rows_held = hy_embedded_rows,
    .summarise = summarise,
    .step = &step,
    .embedder = &(const hy_embedder){.embed = embed},
};

/* The `kernel_pca` embedding: principal components in a kernel's space of features. */
#include "methods/embed/kernel_map.h"

typedef struct {
    hy_kernel kernel;
    int64_t n_components;
    hy_strings columns;
} kernel_pca_params;

typedef struct {
    hy_embedding embedding;
    hy_kernel_map map;
    double trace;
} kernel_pca_state;

static const hy_param params[] = {
    {HY_PARAM(kernel_pca_params, n_components, HY_INTEGER), "2", "all", .min = 1,
     .help = "The number of dimensions; all keeps those that vary"},
    HY_ALL_KERNEL_PARAMS("rbf", "1"),
    HY_COLUMNS_PARAM(kernel_pca_params),
    {0},
};

static bool is_precomputed(const kernel_pca_params *chosen) {
    return chosen->kernel.kernel == HY_PRECOMPUTED_KERNEL;
}

static unsigned needs(const void *chosen) {
    return is_precomputed(chosen) ? HY_NEEDS_EVERY_NUMBER : hy_needs_even_numbers(chosen);
}

static size_t rows_held(const hy_fitted *self) {
    return is_precomputed(self->params) ? 0 : hy_embedded_rows(self);
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    HY_SCRATCH(tiles);
    const kernel_pca_params *chosen = self->params;
    kernel_pca_state *state = self->state;
    hy_spectrum *spectrum = &state->map.spectrum;
    const hy_table *x = hy_start_embedding(run, &scratch, self, data, (hy_strings){0});
    HY_TRY(x && hy_set_dimensions(run, self, (double)chosen->n_components, x->rows, "rows") &&
           hy_start_kernel_map(run, self->arena, &scratch, &chosen->kernel, x, data->weights,
                               &state->map));
    hy_kernel_pairs pairs = {&state->map, state->map.points};
    hy_centring problem = {.tiles = hy_kernel_tiles(&pairs),
                           .distances = false,
                           .weights = data->weights,
                           .max_kept = 0,
                           .name = "kernel_pca",
                           .advice = "ask for fewer n_components, or use pca"};
    spectrum->dimensions = (size_t)HY_MAX(chosen->n_components, 0);
    HY_TRY(hy_solve_spectrum(run, self->arena, &tiles, &problem, spectrum,
                             &state->embedding.coordinates) &&
           hy_centred_trace(run, &problem, &state->trace));
    state->trace = spectrum->eigenvalues[0] > 0 ? fmax(state->trace, spectrum->eigenvalues[0]) : 0;
    state->embedding.dimensions = spectrum->dimensions;
    state->embedding.rows = x->rows;
    hy_arena_clear(&tiles);
    return hy_finish_kernel_map(run, self->arena, &state->map);
}

static bool embed(hy_run *run, const hy_fitted *self, const hy_table *x, double *out) {
    HY_SCRATCH(scratch);
    const kernel_pca_state *state = self->state;
    return hy_apply_kernel_map(run, &state->map,
                               hy_features_in_role(run, &scratch, self, x, HY_EMBEDDED), out,
                               state->embedding.dimensions);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    kernel_pca_state *state = self->state;
    return hy_archive_embedding(archive, self, false) &&
           hy_archive_kernel_map(archive, self->params, state->embedding.sets[0],
                                 state->embedding.dimensions, &state->map) &&
           hy_archive_real(archive, "trace", &state->trace);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    const kernel_pca_state *state = self->state;
    const hy_spectrum *spectrum = &state->map.spectrum;
    const double *variances = hy_spectrum_variances(run, &scratch, spectrum);
    hy_put_kernel(run, &state->map.kernel, report, object);
    hy_put_numbers(run, object, "eigenvalues", spectrum->eigenvalues, spectrum->dimensions);
    if (variances)
        hy_put_variances(run, self, variances, state->trace / spectrum->divisor, report, object);
}

static const hy_step step = {
    .transform = hy_transform_embedding,
    .transform_training = hy_recall_embedding,
};

const hy_method hy_kernel_pca_method = {
    .name = "kernel_pca",
    .purpose = "Principal components through a kernel, which may bend",
    .details = "Time grows with the square of the rows. Half the kernel matrix is kept if it fits "
               "the memory budget, and is "
               "otherwise worked out again in each pass. The model file holds the training rows.",
    .params = params,
    .params_size = sizeof(kernel_pca_params),
    .state_size = sizeof(kernel_pca_state),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .rows_held = rows_held,
    .summarise = summarise,
    .step = &step,
    .embedder = &(const hy_embedder){.embed = embed},
};

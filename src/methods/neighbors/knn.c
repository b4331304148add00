/* The `knn` method, k-nearest neighbours: the vote or the mean of the nearest training rows. */
#include "core/number.h"
#include "geometry/distance.h"
#include "methods/methods.h"
#include "table/numbers.h"

enum { UNIFORM, BY_DISTANCE };
enum { MINKOWSKI = 4 };

static const struct {
    hy_distance distance;
    const char *name;
} metrics[] = {{HY_EUCLIDEAN, "Euclidean"},
               {HY_MANHATTAN, "Manhattan"},
               {HY_COSINE, "cosine"},
               {HY_CHEBYSHEV, "Chebyshev"},
               [MINKOWSKI] = {HY_CHEBYSHEV, "Minkowski"},
               {HY_PRECOMPUTED, "precomputed"}};

typedef struct {
    int64_t n_neighbors;
    int weights, algorithm, metric;
    double smoothing, p;
} knn_params;

typedef struct {
    hy_matrix points; /* of length 1 for the cosine, and of no columns if precomputed */
    double *targets;  /* a value, or the position of a class */
    double *weights;
    uint32_t *rows; /* in the training table */
} knn_state;

static const hy_param params[] = {
    {HY_PARAM(knn_params, n_neighbors, HY_INTEGER), "5", .min = 1,
     .help = "How many training rows vote"},
    {HY_PARAM(knn_params, weights, HY_CHOICE), "uniform", "uniform|distance",
     .help = "Whether each vote has the same weight, or 1 over its distance"},
    {HY_PARAM(knn_params, metric, HY_CHOICE), "euclidean",
     "euclidean|manhattan|cosine|chebyshev|minkowski|precomputed",
     .help = "The distance between rows; precomputed takes a column of distances for each training "
             "row"},
    {HY_PARAM(knn_params, p, HY_REAL), "2", .min = 0.1, .max = 1e6,
     .help = "The power of the minkowski distance"},
    {HY_PARAM(knn_params, algorithm, HY_CHOICE), "auto", "auto|kd_tree|brute",
     .help = "How to search; it affects only speed"},
    {HY_PARAM(knn_params, smoothing, HY_REAL), "auto", "auto", .max = 1e9,
     .help = HY_SMOOTHING_HELP "; auto is 1"},
    {0},
};

/* For predicting a tenth as many rows. */
static double cost(hy_shape shape) {
    return shape.rows * shape.rows / 9 * (5e-10 + 3e-11 * shape.numbers + 4e-10 * shape.entries);
}

static hy_distance distance_in(const hy_fitted *self) {
    return metrics[((const knn_params *)self->params)->metric].distance;
}

static unsigned needs(const void *chosen) {
    return metrics[((const knn_params *)chosen)->metric].distance == HY_PRECOMPUTED
               ? HY_NEEDS_EVERY_NUMBER
               : hy_needs_scaled_distances(chosen);
}

static size_t neighbor_count(const hy_fitted *self) {
    return HY_MIN((size_t)((const knn_params *)self->params)->n_neighbors,
                  ((const knn_state *)self->state)->points.rows);
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    knn_state *state = self->state;
    size_t rows = data->x->rows;
    hy_space space;
    double *smoothing = &((knn_params *)self->params)->smoothing;
    *smoothing = *smoothing < 0 ? 1 : *smoothing;
    state->targets = HY_NEW(run, self->arena, double, rows);
    state->weights = HY_NEW(run, self->arena, double, rows);
    state->rows = HY_COPY(run, self->arena, uint32_t, data->source_rows, rows);
    HY_TRY(hy_ok(run) && hy_make_space(run, &scratch, data->x, distance_in(self), NULL, &space));
    if (space.distance == HY_PRECOMPUTED) {
        HY_REQUIRE(space.points.columns == data->table_rows, run, HY_BAD_DATA,
                   "knn: precomputed distances must be square, and these are %zu by %zu",
                   data->table_rows, space.points.columns);
        space.points.columns = 0;
    }
    HY_TRY(hy_copy_matrix(run, self->arena, &space.points, NULL, rows, &state->points));
    for (size_t row = 0; row < rows; row++) {
        state->targets[row] = data->classes ? data->classes[row] : data->values[row];
        state->weights[row] = hy_weight_at(data, row);
    }
    if (neighbor_count(self) < (size_t)((const knn_params *)self->params)->n_neighbors)
        hy_warn(run, "knn: there are fewer training rows than n_neighbors, so all of them vote");
    return hy_ok(run);
}

/* Leaves just the columns of the rows that it learnt from. */
static bool keep_training_columns(hy_run *run, hy_arena *arena, const knn_state *state,
                                  hy_matrix *x) {
    size_t kept = state->points.rows;
    double *values = hy_allocate(run, arena, x->rows, kept * sizeof *values);
    for (size_t row = 0; values && row < x->rows; row++)
        for (size_t i = 0; i < kept; i++)
            values[row * kept + i] = hy_row(x, row)[state->rows[i]];
    *x = (hy_matrix){x->rows, kept, values, kept};
    return values != NULL;
}

static hy_neighbor *find_neighbors(hy_run *run, hy_arena *arena, const hy_fitted *self,
                                   const hy_table *table, size_t k) {
    static const hy_search_kind kinds[] = {HY_BEST_SEARCH, HY_TREE_SEARCH, HY_SCREENED_SEARCH};
    const hy_matrix *points = &((const knn_state *)self->state)->points;
    hy_search_kind kind =
        points->starts ? HY_BEST_SEARCH : kinds[((const knn_params *)self->params)->algorithm];
    hy_neighbor *found = hy_allocate(run, arena, table->rows, k * sizeof *found);
    hy_space x;
    const knn_params *chosen = self->params;
    hy_space own = {distance_in(self), *points,
                    .power = chosen->metric == MINKOWSKI ? chosen->p : 0};
    if (!found || !hy_make_space(run, arena, table, own.distance, NULL, &x) ||
        (own.distance == HY_PRECOMPUTED &&
         !keep_training_columns(run, arena, self->state, &x.points)) ||
        !(hy_rdists_are_squares(own.distance)
              ? hy_find_neighbors(run, points, &x.points, k, kind, found)
              : hy_find_nearest(run, &own, &x, k, found)))
        return NULL;
    for (size_t row = 0; row < table->rows && hy_ok(run); row++)
        if (!isfinite(found[row * k + k - 1].squared_distance))
            hy_set_error(run, HY_BAD_DATA, "%s: the distances overflow; scale the columns",
                         hy_row_place(run, arena, table, row));
    return hy_ok(run) ? found : NULL;
}

/* Each neighbour's vote weight, as a share of 1. By distance, rows that coincide with the query
 * take it all. */
static void weigh_votes(const hy_fitted *self, const hy_neighbor *neighbors, size_t k,
                        double *shares) {
    bool by_distance = ((const knn_params *)self->params)->weights == BY_DISTANCE;
    double total = 0, nearest = neighbors[0].squared_distance;
    for (size_t i = 0; i < k; i++) {
        double nearness = neighbors[i].squared_distance == nearest ? 1
                          : distance_in(self) == HY_EUCLIDEAN
                              ? sqrt(nearest / neighbors[i].squared_distance)
                              : nearest / neighbors[i].squared_distance;
        total += shares[i] = ((const knn_state *)self->state)->weights[neighbors[i].row] *
                             (by_distance ? nearness : 1);
    }
    for (size_t i = 0; i < k; i++)
        shares[i] /= total;
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    HY_SCRATCH(scratch);
    const double *targets = ((const knn_state *)self->state)->targets;
    size_t k = neighbor_count(self), width = hy_output_width(self->target);
    const hy_neighbor *neighbors = find_neighbors(run, &scratch, self, x, k);
    double *shares = HY_NEW(run, &scratch, double, k);
    HY_TRY(neighbors && shares);
    for (size_t row = 0; row < x->rows; row++, neighbors += k, outputs += width) {
        weigh_votes(self, neighbors, k, shares);
        double origin = targets[neighbors[0].row], sum = 0;
        for (size_t i = 0; i < k; i++) {
            if (self->target->task == HY_CLASSIFICATION)
                outputs[(size_t)targets[neighbors[i].row]] =
                    fmin(outputs[(size_t)targets[neighbors[i].row]] + shares[i], 1);
            sum += shares[i] * (targets[neighbors[i].row] - origin);
        }
        if (self->target->task == HY_REGRESSION)
            outputs[0] = origin + sum;
        for (size_t c = 0; c < self->target->labels.count; c++)
            outputs[c] = hy_smoothed(outputs[c], (double)k, 0,
                                     ((const knn_params *)self->params)->smoothing, width);
    }
    return true;
}

static bool explain(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                    json_t *cases) {
    HY_SCRATCH(scratch);
    const knn_state *state = self->state;
    size_t k = neighbor_count(self);
    const hy_neighbor *neighbors = find_neighbors(run, &scratch, self, x, k);
    double *shares = HY_NEW(run, &scratch, double, k);
    for (size_t row = 0; row < x->rows && hy_keep_going(run); row++, neighbors += k) {
        HY_SCRATCH(own);
        json_t *entry = json_array_get(cases, row), *reasons = hy_put_array(run, entry, "reasons");
        hy_put_string(run, entry, "basis",
                      hy_format(run, &own, "from the %zu nearest training row%s", k, hy_plural(k)));
        weigh_votes(self, neighbors, k, shares);
        for (size_t i = 0; i < k; i++) {
            json_t *reason = hy_put_object(run, reasons, NULL);
            double target = state->targets[neighbors[i].row],
                   distance = hy_distance_of(distance_in(self), neighbors[i].squared_distance);
            const char *label = self->target->task == HY_CLASSIFICATION
                                    ? self->target->labels.items[(size_t)target]
                                    : NULL;
            size_t number = (size_t)state->rows[neighbors[i].row] + 1;
            hy_put_string(run, reason, "text",
                          hy_format(run, &own, "training row %zu is %s, at a distance of %s",
                                    number, label ? label : hy_exact(target).text,
                                    hy_rounded(distance, 3).text));
            hy_put_count(run, reason, "training_row", number);
            hy_put_number(run, reason, "distance", distance);
            hy_put_number(run, reason, "share", shares[i]);
            if (label)
                hy_put_string(run, reason, "target", label);
            else
                hy_put_number(run, reason, "target", target);
        }
    }
    return hy_ok(run);
}

static bool list_neighbors(hy_run *run, const hy_fitted *self, const hy_table *x, size_t k,
                           double *distances, int64_t *rows) {
    HY_SCRATCH(scratch);
    const knn_state *state = self->state;
    HY_REQUIRE(k >= 1 && k <= state->points.rows, run, HY_BAD_USAGE,
               "the model has %zu training rows, so it cannot give the nearest %zu",
               state->points.rows, k);
    const hy_neighbor *found = find_neighbors(run, &scratch, self, x, k);
    for (size_t at = 0; found && at < x->rows * k; at++) {
        distances[at] = hy_distance_of(distance_in(self), found[at].squared_distance);
        rows[at] = state->rows[found[at].row];
    }
    return found != NULL;
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    knn_state *state = self->state;
    size_t features = hy_feature_count(self->inputs);
    bool precomputed = distance_in(self) == HY_PRECOMPUTED;
    HY_TRY(hy_archive_numeric_inputs(archive, self) &&
           (precomputed ? hy_archive_count(archive, "n_rows", &state->points.rows)
                        : hy_archive_matrix(archive, "points", features,
                                            hy_makes_sparse_matrix(self->inputs) &&
                                                distance_in(self) != HY_CHEBYSHEV,
                                            &state->points)) &&
           hy_archive_finite(archive, "targets", &state->targets, state->points.rows) &&
           hy_archive_finite(archive, "weights", &state->weights, state->points.rows) &&
           hy_archive_array(archive, "rows", HY_U32, &state->rows, state->points.rows));
    bool valid = state->points.rows > 0;
    for (size_t row = 0; row < state->points.rows; row++)
        valid &= (!precomputed || state->rows[row] < features) && state->weights[row] > 0 &&
                 (self->target->task == HY_REGRESSION ||
                  (state->targets[row] >= 0 &&
                   state->targets[row] < (double)self->target->labels.count));
    return hy_archive_check(archive, valid, "targets");
}

static size_t rows_held(const hy_fitted *self) {
    return ((const knn_state *)self->state)->points.rows;
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    size_t k = neighbor_count(self);
    hy_put_count(run, object, "n_neighbors", k);
    hy_view_text(run, report, "It predicts the %s of the nearest %zu by %s distance%s.",
                 self->target->task == HY_CLASSIFICATION ? "vote" : "mean", k,
                 metrics[((const knn_params *)self->params)->metric].name,
                 ((const knn_params *)self->params)->weights == BY_DISTANCE
                     ? ", the nearer counting more"
                     : "");
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .cost = cost,
    .opaque = true,
    .predict = predict,
    .explain = explain,
    .neighbors = list_neighbors,
};

const hy_method hy_knn_method = {
    .name = "knn",
    .title = "nearest neighbours model",
    .purpose = "The nearest training rows, found exactly",
    .details = "Among equally near rows the earlier counts, and among equal votes the first class. "
               "A row's weight "
               "multiplies its vote. The model file holds the training rows.",
    .params = params,
    .params_size = sizeof(knn_params),
    .state_size = sizeof(knn_state),
    .finds_infinity = true,
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .rows_held = rows_held,
    .summarise = summarise,
    .predictor = &predictor,
};

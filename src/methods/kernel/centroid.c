/* The `centroid` method: the nearest class mean, in the space of the columns or of a kernel.
 *
 * Between means P and N the function is w.x - t, with w = P - N and t = w.(P + N)/2. To find the
 * nearest of several means, each class is P in turn and N is one point for all: the mean of all
 * rows, or the origin of a kernel's space. */
#include <string.h>

#include "decision/decision.h"
#include "estimator/streaming.h"
#include "methods/methods.h"
#include "table/numbers.h"

typedef struct {
    hy_kernel kernel;
    int multiclass;
    bool probability;
} centroid_params;

typedef struct {
    hy_decision decision;
    double *means; /* [class present][feature], with the linear kernel */
} centroid_state;

static const hy_param params[] = {
    HY_KERNEL_PARAMS("linear", "0"),
    HY_MULTICLASS_PARAM(centroid_params, "the nearest mean"),
    HY_PROBABILITY_PARAM(centroid_params),
    {0},
};

/* The share of class `place` in the positive mean, or less its share in the negative one. */
static double share_of(const hy_fitted *self, const double *class_weights, size_t function,
                       size_t place) {
    const hy_scheme *scheme = &((const hy_decision *)self->state)->scheme;
    size_t positive, negative;
    hy_function_classes(scheme, function, &positive, &negative);
    if (place == positive || place == negative)
        return place == positive ? 1 : -1;
    if (negative != SIZE_MAX || ((const centroid_params *)self->params)->multiclass == HY_NATIVE)
        return 0;
    return -class_weights[scheme->present[place]] / (1 - class_weights[scheme->present[positive]]);
}

/* The state's means come less the form's centre. */
static bool join_means(hy_run *run, hy_fitted *self, const double *class_weights) {
    HY_SCRATCH(scratch);
    centroid_state *state = self->state;
    const hy_scheme *scheme = &state->decision.scheme;
    hy_linear_form *form = &state->decision.linear;
    size_t features = hy_feature_count(self->inputs);
    bool nearest = scheme->kind == HY_PER_CLASS &&
                   ((const centroid_params *)self->params)->multiclass == HY_NATIVE;
    double *means = state->means, *middle = HY_NEW(run, &scratch, double, features);
    HY_TRY(middle);
    for (size_t f = 0; f < scheme->n_functions; f++) {
        memset(middle, 0, features * sizeof *middle);
        for (size_t place = 0; place < scheme->n_present; place++) {
            double share = share_of(self, class_weights, f, place),
                   overall = nearest ? class_weights[scheme->present[place]] : 0;
            if (share == 0 && overall == 0)
                continue;
            hy_best_kernels()->add_scaled(form->weights + f * features, means + place * features,
                                          share - overall, features);
            hy_best_kernels()->add_scaled(middle, means + place * features,
                                          (fabs(share) + overall) / 2, features);
        }
        form->bases[f] = -hy_best_kernels()->dot(form->weights + f * features, middle, features);
        HY_REQUIRE(isfinite(form->bases[f]), run, HY_BAD_DATA,
                   "centroid: the values are too large to square; scale them");
    }
    for (size_t at = 0; at < scheme->n_present * features; at++)
        means[at] += form->centre[at % features];
    hy_set_intercepts(form, scheme->n_functions, features);
    return true;
}

static bool fit_means(hy_run *run, hy_fitted *self, const hy_data *data, const hy_matrix *x,
                      const double *class_weights) {
    HY_SCRATCH(scratch);
    centroid_state *state = self->state;
    const hy_scheme *scheme = &state->decision.scheme;
    hy_linear_form *form = &state->decision.linear;
    size_t features = x->columns;
    double *means = state->means =
        hy_allocate(run, self->arena, scheme->n_present, features * sizeof(double));
    double *weights = HY_NEW(run, &scratch, double, x->rows);
    uint32_t *rows = HY_NEW(run, &scratch, uint32_t, x->rows);
    HY_TRY(hy_ok(run) &&
           hy_new_linear_form(run, self->arena, x, data->weights, true, scheme->n_functions, form));
    for (size_t place = 0; place < scheme->n_present; place++) {
        hy_design members = {.kernels = hy_best_kernels(),
                             .x = *x,
                             .rows = rows,
                             .count = 0,
                             .centre = form->centre};
        double total = 0;
        for (uint32_t row = 0; row < x->rows; row++) {
            if ((uint32_t)data->classes[row] == scheme->present[place]) {
                total += weights[members.count] = hy_weight_at(data, row);
                rows[members.count++] = row;
            }
        }
        HY_TRY(hy_sum_rows(run, &members, weights, 1, means + place * features, 0));
        for (size_t j = 0; j < features; j++)
            means[place * features + j] /= total;
    }
    return join_means(run, self, class_weights);
}

static bool fit_stand_in(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    centroid_state *state = self->state;
    hy_scheme *scheme = &state->decision.scheme;
    const hy_data *classes = &data->stand_in->by_class;
    size_t features = hy_feature_count(data->x);
    state->decision.converged = true;
    HY_TRY(hy_plan_scheme(run, self->arena, classes, classes->weights,
                          ((const centroid_params *)self->params)->multiclass == HY_ALL_VS_ALL,
                          scheme) &&
           hy_new_linear_form(run, self->arena, &(hy_matrix){0, features}, NULL, false,
                              scheme->n_functions, &state->decision.linear));
    const double *means = hy_class_means(run, &scratch, data, state->decision.linear.centre),
                 *class_weights = hy_prior(run, &scratch, classes);
    state->means = hy_allocate(run, self->arena, scheme->n_present, features * sizeof(double));
    HY_TRY(means && class_weights && state->means);
    for (size_t place = 0; place < scheme->n_present; place++)
        memcpy(state->means + place * features, means + scheme->present[place] * features,
               features * sizeof *means);
    return join_means(run, self, class_weights);
}

static const char *obstacle(const void *given) {
    const centroid_params *chosen = given;
    return chosen->kernel.kernel != HY_LINEAR_KERNEL ? "a kernel"
           : chosen->probability                     ? "probability=true"
                                                     : NULL;
}

static bool fit_in_kernel_space(hy_run *run, hy_fitted *self, const hy_data *data,
                                const hy_matrix *x, const double *class_weights) {
    HY_SCRATCH(scratch);
    hy_decision *decision = self->state;
    const hy_scheme *scheme = &decision->scheme;
    size_t functions = scheme->n_functions;
    hy_expansion *expansions = HY_NEW(run, &scratch, hy_expansion, functions);
    double *values = hy_allocate(run, &scratch, x->rows, functions * sizeof *values), total = 0;
    double *factors = HY_NEW(run, &scratch, double, data->target.labels.count);
    for (size_t row = 0; row < x->rows; row++)
        total += hy_weight_at(data, row);
    for (size_t f = 0; f < functions && hy_keep_going(run); f++) {
        HY_VECTOR(uint32_t) rows = {0};
        HY_VECTOR(double) coefficients = {0};
        for (size_t place = 0; place < scheme->n_present; place++)
            factors[scheme->present[place]] = share_of(self, class_weights, f, place) /
                                              (class_weights[scheme->present[place]] * total);
        for (uint32_t row = 0; row < x->rows; row++)
            HY_TRY(factors[data->classes[row]] == 0 ||
                   (HY_PUSH(run, &scratch, rows, row) &&
                    HY_PUSH(run, &scratch, coefficients,
                            factors[data->classes[row]] * hy_weight_at(data, row))));
        expansions[f] = (hy_expansion){rows.count, rows.items, coefficients.items, 0};
    }
    decision->kernel.kernel = ((const centroid_params *)self->params)->kernel;
    HY_TRY(hy_ok(run) &&
           (decision->kernel.centre =
                hy_settle_kernel(run, self->arena, x, data->weights, &decision->kernel.kernel)) &&
           hy_assemble_kernel_form(run, self, data, x, expansions) &&
           hy_kernel_values(run, decision, x, values));
    for (size_t f = 0; f < functions; f++) {
        for (size_t i = 0; i < expansions[f].count; i++)
            decision->kernel.intercepts[f] -= fabs(expansions[f].coefficients[i]) *
                                              values[expansions[f].rows[i] * functions + f] / 2;
        HY_REQUIRE(isfinite(decision->kernel.intercepts[f]), run, HY_BAD_DATA,
                   "the kernel's values overflow; scale the columns, or lower gamma or degree");
    }
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const centroid_params *chosen = self->params;
    hy_decision *decision = self->state;
    const double *class_weights = hy_prior(run, &scratch, data);
    hy_matrix x;
    decision->converged = true;
    return class_weights && hy_matrix_of(run, &scratch, data->x, true, &x) &&
           hy_plan_scheme(run, self->arena, data, data->weights,
                          chosen->multiclass == HY_ALL_VS_ALL, &decision->scheme) &&
           (chosen->kernel.kernel == HY_LINEAR_KERNEL ? fit_means : fit_in_kernel_space)(
               run, self, data, &x, class_weights);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    centroid_state *state = self->state;
    return hy_decision_archive(archive, self) &&
           (!state->decision.linear.weights ||
            hy_archive_finite(archive, "means", &state->means,
                              state->decision.scheme.n_present * hy_feature_count(self->inputs)));
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const hy_decision *decision = self->state;
    if (decision->kernel.centre)
        hy_put_kernel(run, &decision->kernel.kernel, report, object);
    hy_put_boundary(run, self, false, report, object);
    hy_put_coefficients(run, self, NULL, options, report, object);
}

static unsigned needs(const void *chosen) {
    return hy_needs_scaled_distances(chosen) |
           hy_calibration_needs(((const centroid_params *)chosen)->probability);
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION,
    HY_DECISION_FUNCTIONS,
    .only_ranks = true,
};

const hy_method hy_centroid_method = {
    .name = "centroid",
    .title = "nearest centroid model",
    .purpose = "The basic linear classifier, half way between the class means",
    .details = "Its weights are w = P - N, the mean of the positive class less that of the "
               "negative, and its boundary "
               "is w.x = t. With another kernel the means are taken in that kernel's space, and "
               "every training row is kept.",
    .params = params,
    .params_size = sizeof(centroid_params),
    .state_size = sizeof(centroid_state),
    .needs = needs,
    .fit = fit,
    .streaming = &(const hy_streaming){.obstacle = obstacle, .fit = fit_stand_in},
    .archive = archive_state,
    .summarise = summarise,
    .lower = hy_decision_lower,
    .rows_held = hy_decision_rows_held,
    .predictor = &predictor,
};

/* The `linear` method: least squares, ridge, lasso and elastic net. glm.c repeats it for other
 * losses. */
#include "methods/linear/linear.h"

#include <string.h>

#include "core/number.h"
#include "core/sort.h"
#include "estimator/streaming.h"
#include "linalg/lapack.h"
#include "methods/methods.h"
#include "table/numbers.h"

#define PARAM(field, kind) HY_PARAM(hy_linear_params, field, kind)

static const hy_param params[] = {
    {PARAM(alpha, HY_REAL), "0", .max = 1e100,
     .help = "The strength of the penalty; 0 is least squares"},
    {PARAM(l1_ratio, HY_REAL), "0", .max = 1,
     .help = "The penalty's share on absolute values: 0 is ridge and 1 the lasso"},
    {PARAM(objective, HY_CHOICE), "mean", "mean|sum",
     .help = "Whether alpha weighs against the mean squared error, as in ElasticNet, or the sum, "
             "as in Ridge"},
    {PARAM(loss, HY_CHOICE), "auto", HY_MEAN_LOSS_WORDS "|auto",
     .help = "Any but squared_error makes it a generalised linear model with a log link; auto is "
             "poisson if there is an exposure"},
    HY_POWER_PARAM(hy_linear_params),
    {PARAM(fit_intercept, HY_BOOL), "true",
     .help = "Whether there is an intercept, which is never penalised"},
    {PARAM(positive, HY_BOOL), "false", .help = "Whether no coefficient may be negative"},
    {PARAM(minimum_norm, HY_BOOL), "false",
     .help = "Whether redundant columns share a coefficient, with no standard errors, instead of "
             "the later getting none"},
    {PARAM(max_iter, HY_INTEGER), "10000", .min = 1,
     .help = "The most iterations, for the lasso and for very wide tables"},
    {PARAM(tol, HY_REAL), "1e-10", .help = "The relative error at which they stop"},
    {0},
};

static unsigned needs(const void *given) {
    const hy_linear_params *chosen = given;
    return hy_linear_needs(chosen->alpha > 0, chosen->fit_intercept);
}

static double cost(hy_shape shape) {
    return shape.rows *
           (shape.numbers * (2e-8 + 5e-11 * fmin(shape.numbers, 1000)) + 2e-6 * shape.entries);
}

double *hy_checked_gram(hy_run *run, hy_arena *arena, const hy_table *table,
                        const hy_augmented *rows) {
    size_t width = hy_augmented_width(rows);
    double *gram = hy_allocate(run, arena, width, width * sizeof *gram);
    if (!gram || !hy_gram(run, rows, gram))
        return NULL;
    for (size_t j = 0; j < width && hy_ok(run); j++)
        if (!isfinite(gram[j * width + j]) && hy_check_complete(run, table))
            hy_set_error(run, HY_BAD_DATA,
                         "linear: the values are too large to square; scale them");
    return hy_ok(run) ? gram : NULL;
}

static bool measure_residuals(hy_run *run, const hy_augmented *rows, double base, double mean,
                              hy_fitted *self) {
    HY_SCRATCH(scratch);
    hy_linear_state *state = self->state;
    size_t count = rows->design.count;
    double *residuals = HY_NEW(run, &scratch, double, count);
    HY_TRY(residuals &&
           hy_apply_weights(run, &rows->design, state->decision.linear.weights, 0, 1, residuals));
    double deviance = 0, null_deviance = 0;
    for (size_t i = 0; i < count; i++) {
        double root = rows->weights ? sqrt(rows->weights[i]) : 1,
               target = rows->targets[i] - rows->target_centre;
        residuals[i] = (target - base - residuals[i]) * root;
        deviance += residuals[i] * residuals[i];
        null_deviance += (target - mean) * root * (target - mean) * root;
    }
    HY_REQUIRE(isfinite(deviance), run, HY_BAD_DATA,
               "linear: the values are too large or too small to fit; scale them");
    state->deviance = deviance;
    state->null_deviance = null_deviance;
    hy_quartiles(residuals, count, state->residuals);
    return true;
}

static bool infer(hy_run *run, const hy_factor *factor, size_t rows, double dispersion,
                  hy_fitted *self) {
    HY_SCRATCH(scratch);
    hy_linear_state *state = self->state;
    const hy_kernels *kernels = hy_best_kernels();
    bool intercept = ((const hy_linear_params *)self->params)->fit_intercept;
    size_t columns = factor->columns, size = columns + 1;
    double degrees = (double)rows - (double)factor->rank - intercept,
           sigma = !isnan(dispersion) ? sqrt(dispersion)
                   : degrees > 0      ? sqrt(state->deviance / degrees)
                                      : NAN;
    double *inverse = HY_COPY(run, &scratch, double, factor->r, size *size),
           *origin = hy_users_origin(run, &scratch, self);
    double *errors = HY_NEW(run, self->arena, double, size);
    HY_TRY(inverse && origin && errors);
    state->inference = (hy_inference){1, errors, isnan(dispersion) ? degrees : INFINITY};
    state->residual_degrees = degrees;
    for (size_t j = 0; j < columns; j++)
        origin[j] = factor->left_out[j] ? 0 : origin[j] - factor->offsets[j];
    hy_solve_triangular(factor->r, columns, size, true, origin);
    errors[0] =
        intercept ? sigma * sqrt(1 / factor->weight + kernels->dot(origin, origin, columns)) : NAN;
    hy_invert_triangular(inverse, columns, size);
    hy_text names = hy_text_new(run, &scratch);
    HY_VECTOR(const char *) redundant = {0};
    for (size_t j = 0; j < columns; j++) {
        double length = sqrt(kernels->dot(inverse + j * size, inverse + j * size, columns));
        errors[j + 1] =
            factor->left_out[j] ? NAN : sigma * length / hy_feature_unit(self->inputs, j).scale;
        state->redundant[j] = factor->left_out[j];
        HY_TRY(!factor->left_out[j] ||
               HY_PUSH(run, &scratch, redundant, hy_feature_name(run, &scratch, self->inputs, j)));
    }
    hy_append_list(&names, (hy_strings){redundant.items, redundant.count}, 8);
    if (redundant.count)
        hy_note(run,
                "linear: redundant, being constant or a combination of earlier columns, and so "
                "given no coefficient: %s",
                hy_text_string(&names));
    return hy_ok(run);
}

/* Moves the form's centre from that of the rows to their mean. */
static void finish_form(const hy_augmented *rows, const double *offsets, double base,
                        hy_linear_form *form) {
    for (size_t j = 0; !rows->design.x.starts && j < rows->design.x.columns; j++) {
        double mean = rows->design.centre[j] + offsets[j];
        base += form->weights[j] * (mean - rows->design.centre[j]);
        form->centre[j] = mean;
    }
    form->bases[0] = base + rows->target_centre;
}

static hy_factor_plan plan_for(const hy_linear_params *chosen, double weight) {
    bool lasso = hy_needs_descent(chosen);
    return (hy_factor_plan){chosen->fit_intercept, lasso ? 0 : hy_linear_penalty(chosen, weight),
                            lasso};
}

/* Sets the weights, and `base` as hy_solve_factor gives it. */
static bool solve(hy_run *run, const hy_fitted *self, const hy_factor *factor, bool lasso,
                  double *base) {
    hy_decision *decision = self->state;
    double *weights = decision->linear.weights;
    HY_TRY(!lasso || hy_solve_lasso(run, self->params, factor, NULL, NULL, factor->weight, weights,
                                    self->state));
    *base = lasso ? factor->offsets[factor->columns] -
                        hy_best_kernels()->dot(factor->offsets, weights, factor->columns)
                  : hy_solve_factor(factor, weights);
    return true;
}

static void note_too_few_rows(hy_run *run, size_t columns, size_t rows) {
    hy_note(
        run,
        "linear: %zu rows are too few for %zu columns, so of the many equally good fits it takes "
        "that with the smallest coefficients, and has no standard errors",
        rows, columns);
}

/* With too few rows, it is they that make columns depend on each other, and none is to blame. */
static bool wants_minimum_norm(const hy_factor *factor) {
    return factor->dependent && factor->rank > 0;
}

static bool fit_by_factor(hy_run *run, hy_fitted *self, const hy_data *data,
                          const hy_augmented *rows, double dispersion) {
    enum { MAX_CELLS_ALWAYS_REFINED = 1 << 18 };
    HY_SCRATCH(scratch);
    const hy_linear_params *chosen = self->params;
    hy_decision *decision = self->state;
    hy_linear_form *form = &decision->linear;
    size_t columns = rows->design.x.columns;
    const double *gram = hy_checked_gram(run, &scratch, data->x, rows);
    HY_TRY(gram);
    hy_factor_plan plan = plan_for(chosen, gram[0]);
    bool lasso = plan.keep_all;
    hy_factor factor;
    double base;
    HY_TRY(hy_factor_rows(run, &scratch, rows, gram, plan, &factor) &&
           solve(run, self, &factor, lasso, &base));
    bool shortest =
        wants_minimum_norm(&factor) &&
        (chosen->minimum_norm || hy_has_too_few_rows(run, &rows->design.x, chosen->fit_intercept));
    bool refined =
        !lasso && !shortest &&
        (factor.by_reflection || hy_stored_cells(&rows->design.x) <= MAX_CELLS_ALWAYS_REFINED);
    HY_TRY(hy_ok(run) && (!shortest || hy_solve_minimum_norm(run, &factor, form->weights, &base)));
    HY_TRY(!refined || hy_refine(run, rows, &factor, plan, form->weights, &base, form->intercepts));
    memcpy(form->centre, rows->design.centre, columns * sizeof(double));
    if (shortest && !chosen->minimum_norm)
        note_too_few_rows(run, columns, data->x->rows);
    HY_TRY(measure_residuals(run, rows, base, factor.offsets[columns], self) &&
           (chosen->alpha > 0 || lasso || shortest ||
            infer(run, &factor, data->x->rows, dispersion, self)));
    finish_form(rows, factor.offsets, base, form);
    if (!refined)
        hy_set_intercepts(form, 1, columns);
    return true;
}

static bool fit_by_iterating(hy_run *run, hy_fitted *self, const hy_data *data, hy_augmented rows) {
    HY_SCRATCH(scratch);
    const hy_linear_params *chosen = self->params;
    hy_decision *decision = self->state;
    hy_linear_form *form = &decision->linear;
    size_t columns = rows.design.x.columns;
    double *means = HY_NEW(run, &scratch, double, columns),
           *variances = HY_NEW(run, &scratch, double, columns), weight = 0;
    const double *mean = hy_prior(run, &scratch, data);
    HY_TRY(hy_ok(run) && hy_check_complete(run, data->x) &&
           hy_column_moments(run, &rows.design, data->weights, means, variances));
    for (size_t i = 0; i < data->x->rows; i++)
        weight += hy_weight_at(data, i);
    /* What can be subtracted from the rows goes into the centre, and the rest stays in `means`. */
    for (size_t j = 0; j < columns; j++) {
        variances[j] += chosen->fit_intercept ? 0 : means[j] * means[j];
        form->centre[j] = chosen->fit_intercept && !rows.design.x.starts ? means[j] : 0;
        means[j] = chosen->fit_intercept ? means[j] - form->centre[j] : 0;
    }
    rows.design.centre = form->centre;
    rows.target_centre = chosen->fit_intercept ? *mean : 0;
    if (hy_needs_descent(chosen))
        HY_TRY(hy_solve_lasso(run, chosen, NULL, &rows, means, weight, form->weights, self->state));
    else
        HY_TRY(hy_solve_by_gradients(run, chosen, &rows, means, variances, weight, form->weights,
                                     decision));
    if (chosen->alpha == 0 && !chosen->positive && columns >= data->x->rows)
        note_too_few_rows(run, columns, data->x->rows);
    else if (chosen->alpha == 0)
        hy_note(run, "linear: with %zu columns there are no standard errors", columns);
    double base = -rows.design.kernels->dot(means, form->weights, columns);
    form->bases[0] = base + rows.target_centre;
    hy_set_intercepts(form, 1, columns);
    return measure_residuals(run, &rows, base, 0, self);
}

bool hy_start_linear_state(hy_run *run, hy_fitted *self, const hy_data *data) {
    hy_linear_state *state = self->state;
    size_t columns = hy_feature_count(self->inputs);
    state->residuals = HY_NEW(run, self->arena, double, HY_QUARTILES);
    state->redundant = HY_NEW(run, self->arena, uint32_t, columns);
    state->decision.converged = true;
    return hy_plan_scheme(run, self->arena, data, NULL, false, &state->decision.scheme) &&
           hy_new_linear_form(run, self->arena, &(hy_matrix){0, columns}, NULL, false, 1,
                              &state->decision.linear);
}

static bool warn_unless_converged(hy_run *run, const hy_fitted *self) {
    if (!((const hy_decision *)self->state)->converged)
        hy_warn(run, "linear: did not converge; raise max_iter, or alpha");
    return true;
}

bool hy_fit_least_squares(hy_run *run, hy_fitted *self, const hy_data *data, double dispersion) {
    HY_SCRATCH(scratch);
    hy_matrix x;
    hy_augmented rows;
    HY_TRY(hy_matrix_of(run, &scratch, data->x, false, &x) &&
           hy_start_linear_state(run, self, data) &&
           hy_centred_rows(run, &scratch, &x, data->values, data->weights,
                           ((hy_linear_params *)self->params)->fit_intercept, &rows));
    if (self->warm_start)
        memcpy(((hy_decision *)self->state)->linear.weights,
               ((const hy_decision *)self->warm_start->state)->linear.weights,
               x.columns * sizeof(double));
    return (hy_suits_factor(&x) ? fit_by_factor(run, self, data, &rows, dispersion)
                                : fit_by_iterating(run, self, data, rows)) &&
           warn_unless_converged(run, self);
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    hy_linear_params *chosen = self->params;
    hy_value_loss loss = hy_linear_loss(chosen, data->exposures != NULL);
    if (loss.kind == HY_SQUARED_LOSS)
        return hy_fit_least_squares(run, self, data, NAN);
    chosen->loss = chosen->loss == HY_AUTO_LINEAR_LOSS ? (int)loss.kind : chosen->loss;
    return hy_check_loss(run, "linear", loss, data) && hy_fit_glm(run, self, data, loss);
}

static hy_value_loss loss_of(const hy_fitted *self, const hy_data *data) {
    return hy_linear_loss(self->params, data && data->exposures);
}

static const char *obstacle_to_streaming(const void *given) {
    return hy_linear_loss(given, false).kind == HY_SQUARED_LOSS ? NULL : "that loss";
}

/* The factor's rows have the same sums of squares as the real ones, though no single residual. */
static void measure_deviance(const double *whole, size_t columns, double base,
                             hy_linear_state *state) {
    size_t width = columns + 2;
    for (const double *row = whole; row < whole + width * width; row += width) {
        double residual = row[width - 1] - base * row[0] -
                          hy_best_kernels()->dot(row + 1, state->decision.linear.weights, columns);
        state->deviance += residual * residual;
        state->null_deviance += row[0] == 0 ? row[width - 1] * row[width - 1] : 0;
    }
    for (size_t i = 0; i < HY_QUARTILES; i++)
        state->residuals[i] = NAN;
}

static bool fit_stand_in(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const hy_linear_params *chosen = self->params;
    hy_linear_form *form = &((hy_decision *)self->state)->linear;
    size_t columns = hy_feature_count(data->x), width = columns + 2;
    bool sparse = hy_makes_sparse_matrix(data->x);
    double *centre = HY_NEW(run, &scratch, double, width),
           *sums = HY_NEW(run, &scratch, double, width), base;
    HY_TRY(hy_start_linear_state(run, self, &data->stand_in->by_class));
    const double *whole = hy_stand_in_factor(run, &scratch, data, chosen->fit_intercept,
                                             chosen->fit_intercept && !sparse, centre, sums);
    double *spare = whole ? HY_COPY(run, &scratch, double, whole, width *width) : NULL;
    hy_augmented shape = {
        hy_design_of((hy_matrix){0, columns, .starts = sparse ? data->x->sparse.starts : NULL},
                     centre),
        .target_centre = centre[columns]};
    hy_factor_plan plan = plan_for(chosen, data->stand_in->weight);
    hy_factor factor;
    HY_TRY(spare && hy_factor_triangle(run, &scratch, &shape, sums, spare, plan, &factor) &&
           solve(run, self, &factor, plan.keep_all, &base));
    bool shortest = wants_minimum_norm(&factor) &&
                    (chosen->minimum_norm || hy_data_rows(data) < columns + chosen->fit_intercept);
    HY_TRY(!shortest || hy_solve_minimum_norm(run, &factor, form->weights, &base));
    if (shortest && !chosen->minimum_norm)
        note_too_few_rows(run, columns, hy_data_rows(data));
    memcpy(form->centre, centre, columns * sizeof(double));
    measure_deviance(whole, columns, base, self->state);
    HY_TRY(chosen->alpha > 0 || plan.keep_all || shortest ||
           infer(run, &factor, hy_data_rows(data), NAN, self));
    finish_form(&shape, factor.offsets, base, form);
    hy_set_intercepts(form, 1, columns);
    return warn_unless_converged(run, self);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_linear_state *state = self->state;
    return hy_decision_archive(archive, self) &&
           hy_archive_inference(archive, self, &state->inference) &&
           hy_archive_real(archive, "deviance", &state->deviance) &&
           (!hy_archive_has(archive, "duality_gap", hy_needs_descent(self->params)) ||
            hy_archive_real(archive, "duality_gap", &state->duality_gap)) &&
           hy_archive_real(archive, "null_deviance", &state->null_deviance) &&
           (state->decision.link != HY_LOG_LINK ||
            (hy_archive_real(archive, "residual_degrees", &state->residual_degrees) &&
             hy_archive_real(archive, "dispersion", &state->dispersion))) &&
           hy_archive_check(archive, (state->decision.link == HY_LOG_LINK) == hy_is_log_scale(self),
                            "link") &&
           hy_archive_array(archive, "residuals", HY_F64, &state->residuals, HY_QUARTILES) &&
           hy_archive_array(archive, "redundant", HY_U32, &state->redundant,
                            hy_feature_count(self->inputs));
}

static const hy_predictor predictor = {
    .tasks = HY_REGRESSION,
    .cost = cost,
    .loss = loss_of,
    .predict_held_out = hy_linear_held_out,
    HY_DECISION_FUNCTIONS,
    .warm_starts = true,
};

const hy_method hy_linear_method = {
    .name = "linear",
    .title = "linear regression",
    .purpose = "Least squares, ridge, lasso and elastic net; Poisson, Gamma and Tweedie regression",
    .details =
        "Without a penalty it reports standard errors, t, p, intervals, R² and F, and names "
        "redundant columns. "
        "For least squares and ridge, cross-validation and leave-one-out cost about one fit.",
    .params = params,
    .params_size = sizeof(hy_linear_params),
    .state_size = sizeof(hy_linear_state),
    .finds_infinity = true,
    .needs = needs,
    .fit = fit,
    .streaming = &(const hy_streaming){HY_READS_SCATTER, .obstacle = obstacle_to_streaming,
                                       .fit = fit_stand_in},
    .archive = archive_state,
    .summarise = hy_summarise_linear,
    .lower = hy_decision_lower,
    .predictor = &predictor,
};

/* Poisson, Gamma and Tweedie regression with a log link, by iteratively reweighted least squares.
 *
 * 1. Each row's score starts at the logarithm of a mean that is half its own and half the target's.
 * 2. A Newton step is a weighted least-squares fit to the working responses, with the same penalty.
 *    It is halved while the penalised deviance would rise.
 * 3. Once that settles, one last fit has the expected information for its weights. It has the same
 *    solution, and the standard errors that R's `glm` gives.
 *
 * With a ridge penalty there are no standard errors, and convex.c gets there in fewer passes. */
#include "core/sort.h"
#include "methods/linear/convex.h"
#include "methods/linear/linear.h"
#include "table/numbers.h"

#include <string.h>

enum { MAX_NEWTON_STEPS = 100, MAX_HALVINGS = 30 };

typedef struct {
    const hy_data *data;
    double power, mean;
    hy_linear_params params; /* whose alpha weighs against the sum of the losses */
    hy_data working;
    double *responses, *weights;
    size_t features;
    /* Now, and as the next step would have them: */
    double *scores, *coefficients, *next_scores, *next_coefficients;
    bool unbounded; /* the likelihood has no maximum */
} reweighting;

/* Far enough out to stand for a mean of 0, and near enough that its powers are finite. */
static double mean_at(const reweighting *r, double score) {
    return fmin(fmax(exp(score), 1e-30 * r->mean), 1e30 * r->mean);
}

static double objective_of(const reweighting *r, const double *scores, const double *coefficients) {
    double deviance = 0, penalty = 0, l1 = r->params.l1_ratio;
    for (size_t row = 0; row < r->data->x->rows; row++)
        deviance += hy_weight_at(r->data, row) *
                    hy_unit_deviance(r->power, r->data->values[row], mean_at(r, scores[row]));
    for (size_t j = 0; j < r->features; j++)
        penalty += 2 * l1 * fabs(coefficients[j]) + (1 - l1) * coefficients[j] * coefficients[j];
    return deviance + r->params.alpha * penalty;
}

/* Past a power of 2 the observed information can be negative, so the expected is used throughout.
 */
static void set_working_rows(reweighting *r, bool expected) {
    for (size_t row = 0; row < r->data->x->rows; row++) {
        double mean = mean_at(r, r->scores[row]), ratio = r->data->values[row] / mean,
               observed =
                   expected || r->power > 2 ? 1 : fmax(2 - r->power + (r->power - 1) * ratio, 1e-3);
        r->responses[row] = log(mean) + (ratio - 1) / observed;
        r->weights[row] = hy_weight_at(r->data, row) * pow(mean, 2 - r->power) * observed;
    }
}

static bool propose_step(hy_run *loud, const hy_fitted *self, reweighting *r) {
    HY_SCRATCH(scratch);
    hy_run quiet = hy_quietly(loud), *run = &quiet;
    hy_linear_state state = {0}, before = {.decision.linear.weights = r->coefficients};
    hy_fitted step = *self;
    step.arena = &scratch;
    step.state = &state;
    step.params = &r->params;
    step.warm_start = &(hy_fitted){.state = &before};
    set_working_rows(r, false);
    HY_TRY(hy_keep_going(run) && hy_fit_least_squares(run, &step, &r->working, NAN) &&
           hy_decision_scores(run, &step, r->data->x, r->next_scores));
    memcpy(r->next_coefficients, state.decision.linear.weights, r->features * sizeof(double));
    return true;
}

static void halve_step(reweighting *r) {
    for (size_t row = 0; row < r->data->x->rows; row++)
        r->next_scores[row] = (r->next_scores[row] + r->scores[row]) / 2;
    for (size_t j = 0; j < r->features; j++)
        r->next_coefficients[j] = (r->next_coefficients[j] + r->coefficients[j]) / 2;
}

/* Zeros that the columns can tell from all other rows are pushed down for ever. */
static bool is_pushing_zeros(const reweighting *r) {
    for (size_t row = 0; row < r->data->x->rows; row++)
        if (r->data->values[row] == 0 && hy_weight_at(r->data, row) > 0 &&
            hy_is_still_pushing(&(double){r->next_scores[row] - r->scores[row]}, 1))
            return true;
    return false;
}

static bool starts_warm(const hy_fitted *self) {
    return self->warm_start && ((const hy_decision *)self->warm_start->state)->link == HY_LOG_LINK;
}

static bool iterate(hy_run *run, const hy_fitted *self, reweighting *r, hy_decision *outcome) {
    double objective = INFINITY, scale = 0;
    for (size_t row = 0; row < r->data->x->rows; row++) {
        r->scores[row] = log(r->data->values[row] / 2 + r->mean / 2);
        scale += 1e-3 * hy_weight_at(r->data, row) * pow(r->mean, 2 - r->power);
    }
    if (starts_warm(self)) {
        memcpy(r->coefficients, ((const hy_decision *)self->warm_start->state)->linear.weights,
               r->features * sizeof(double));
        HY_TRY(hy_decision_scores(run, self->warm_start, r->data->x, r->scores));
    }
    while (!outcome->converged &&
           outcome->iterations++ < (size_t)HY_MIN(r->params.max_iter, MAX_NEWTON_STEPS)) {
        HY_TRY(propose_step(run, self, r));
        double next = objective_of(r, r->next_scores, r->next_coefficients);
        for (size_t i = 0; i < MAX_HALVINGS && next > objective + 1e-12 * scale; i++) {
            halve_step(r);
            next = objective_of(r, r->next_scores, r->next_coefficients);
        }
        outcome->converged = objective - next <= fmin(r->params.tol, 1e-8) * (next + scale);
        r->unbounded = outcome->converged && r->params.alpha == 0 && is_pushing_zeros(r);
        objective = next;
        memcpy(r->scores, r->next_scores, r->data->x->rows * sizeof(double));
        memcpy(r->coefficients, r->next_coefficients, r->features * sizeof(double));
    }
    outcome->iterations -= !outcome->converged;
    return true;
}

static bool measure_deviances(hy_run *run, hy_fitted *self, reweighting *r) {
    hy_linear_state *state = self->state;
    const hy_data *data = r->data;
    double *residuals = r->next_scores, pearson = 0;
    HY_TRY(hy_decision_scores(run, self, data->x, r->scores));
    state->deviance = state->null_deviance = 0;
    for (size_t row = 0; row < data->x->rows; row++) {
        double weight = hy_weight_at(data, row), target = data->values[row],
               mean = mean_at(r, r->scores[row]),
               deviance = weight * fmax(hy_unit_deviance(r->power, target, mean), 0);
        state->deviance += deviance;
        state->null_deviance +=
            weight * hy_unit_deviance(r->power, target, r->params.fit_intercept ? r->mean : 1);
        pearson += weight * (target - mean) * (target - mean) /
                   (state->residual_degrees > 0 ? pow(mean, r->power) : 1);
        residuals[row] = copysign(sqrt(deviance), target - mean);
    }
    state->dispersion = state->residual_degrees > 0 ? pearson / state->residual_degrees : NAN;
    hy_quartiles(residuals, data->x->rows, state->residuals);
    return true;
}

static bool fit_with_ridge(hy_run *run, hy_fitted *self, reweighting *r) {
    HY_SCRATCH(scratch);
    const hy_data *data = r->data;
    hy_decision *decision = self->state;
    hy_linear_form *form = &decision->linear;
    double *parameters = HY_NEW(run, &scratch, double, r->features + 1), *floors = r->responses;
    hy_matrix x;
    HY_TRY(parameters && hy_matrix_of(run, &scratch, data->x, true, &x) &&
           hy_start_linear_state(run, self, data));
    hy_convex_problem problem = {.design = hy_design_of(x, form->centre),
                                 .loss = &hy_tweedie_loss,
                                 .functions = 1,
                                 .weights = r->weights,
                                 .values = data->values,
                                 .floors = floors,
                                 .power = r->power,
                                 .penalty = r->params.alpha,
                                 .tolerance = fmin(fmax(r->params.tol, 1e-8), 1e-4),
                                 .intercept = r->params.fit_intercept,
                                 .max_iterations = (size_t)r->params.max_iter};
    HY_TRY(!problem.intercept || x.starts ||
           hy_column_moments(run, &problem.design, data->weights, form->centre, NULL));
    for (size_t row = 0; row < x.rows; row++) {
        r->weights[row] = hy_weight_at(data, row);
        floors[row] = hy_tweedie_floor(r->power, data->values[row]);
    }
    parameters[0] = log(r->mean);
    if (starts_warm(self)) {
        const hy_linear_form *earlier = &((const hy_decision *)self->warm_start->state)->linear;
        memcpy(parameters + 1, earlier->weights, r->features * sizeof(double));
        parameters[0] = *earlier->intercepts +
                        problem.design.kernels->dot(earlier->weights, form->centre, r->features);
    }
    parameters[0] = problem.intercept ? parameters[0] : 0;
    hy_convex_outcome outcome;
    HY_TRY(hy_minimise(run, &problem, parameters, &outcome));
    memcpy(form->weights, parameters + 1, r->features * sizeof(double));
    form->bases[0] = parameters[0];
    hy_set_intercepts(form, 1, r->features);
    decision->iterations = outcome.iterations;
    decision->converged = outcome.converged;
    return true;
}

static bool fit_by_reweighting(hy_run *run, hy_fitted *self, reweighting *r, bool poisson) {
    hy_decision outcome = {0}, *decision = self->state;
    HY_TRY(iterate(run, self, r, &outcome));
    hy_fitted last = *self;
    last.params = &r->params;
    last.warm_start =
        &(hy_fitted){.state = &(hy_linear_state){.decision.linear.weights = r->coefficients}};
    set_working_rows(r, true);
    HY_TRY(hy_fit_least_squares(run, &last, &r->working, poisson ? 1 : NAN));
    decision->iterations = outcome.iterations;
    decision->converged &= outcome.converged && !r->unbounded;
    return true;
}

bool hy_fit_glm(hy_run *run, hy_fitted *self, const hy_data *data, hy_value_loss loss) {
    HY_SCRATCH(scratch);
    hy_data in_rows = *data;
    HY_TRY(in_rows.x = hy_table_in_rows(run, &scratch, data->x));
    data = &in_rows;
    size_t rows = data->x->rows, features = hy_feature_count(data->x);
    const double *mean = hy_prior(run, &scratch, data);
    reweighting r = {.data = data,
                     .power = loss.parameter,
                     .params = *(const hy_linear_params *)self->params,
                     .working = *data,
                     .responses = HY_NEW(run, &scratch, double, rows),
                     .weights = HY_NEW(run, &scratch, double, rows),
                     .features = features,
                     .scores = HY_NEW(run, &scratch, double, rows),
                     .coefficients = HY_NEW(run, &scratch, double, features),
                     .next_scores = HY_NEW(run, &scratch, double, rows),
                     .next_coefficients = HY_NEW(run, &scratch, double, features)};
    HY_TRY(hy_ok(run));
    double weight = 0;
    for (size_t row = 0; row < rows; row++)
        weight += hy_weight_at(data, row);
    r.mean = fmax(*mean, 1e-30);
    r.params.alpha = hy_linear_penalty(&r.params, weight);
    r.params.objective = HY_SUM_OBJECTIVE;
    r.working.values = r.responses;
    r.working.weights = r.weights;
    hy_decision *decision = self->state;
    bool smooth = r.params.alpha > 0 && !hy_needs_descent(&r.params) && r.power <= 2 && *mean > 0;
    HY_TRY((smooth ? fit_with_ridge(run, self, &r)
                   : fit_by_reweighting(run, self, &r, loss.kind == HY_POISSON_LOSS)) &&
           measure_deviances(run, self, &r));
    decision->link = HY_LOG_LINK;
    if (r.unbounded)
        hy_warn(run,
                "linear: the target is 0 throughout a group of rows, so without a penalty some "
                "coefficients grow for ever and it cannot converge; give alpha a small value");
    else if (!decision->converged)
        hy_warn(run, "linear: did not converge; raise max_iter, or alpha");
    return true;
}

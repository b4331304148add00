/* The `svm` method: support vector classification and regression. */
#include "core/number.h"
#include "core/parallel.h"
#include "decision/decision.h"
#include "methods/kernel/dual.h"
#include "methods/methods.h"
#include "table/numbers.h"

typedef struct {
    hy_kernel kernel;
    double C, epsilon, tol, cache_size;
    int64_t max_iter;
    int multiclass;
    bool probability, keep_support;
    hy_map class_weight;
} svm_params;

typedef struct {
    hy_decision decision;
    double objective;
    size_t n_support;
} svm_state;

#define PARAM(field, kind) HY_PARAM(svm_params, field, kind)

static const hy_param params[] = {
    HY_ALL_KERNEL_PARAMS("rbf", "0"),
    {PARAM(C, HY_REAL), "auto", "auto", .max = 1e100, .positive = true,
     .help = "The cost of an error; auto is 1, times the target's standard deviation in a "
             "standardised regression"},
    {PARAM(epsilon, HY_REAL), "auto", "auto", .max = 1e100,
     .help = "In regression, errors up to this cost nothing; auto is a tenth of C's"},
    HY_CLASS_WEIGHT_PARAM(svm_params),
    HY_MULTICLASS_PARAM(svm_params, "ava"),
    HY_PROBABILITY_PARAM(svm_params),
    {PARAM(tol, HY_REAL), "0.001", .positive = true,
     .help = "The violation of the conditions for a minimum at which it stops"},
    {PARAM(max_iter, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "The most steps for one function; auto is a million and 500 for each row"},
    {PARAM(cache_size, HY_REAL), "1024", .positive = true, .max = 1e9,
     .help = "The most MiB of kernel rows to keep; it affects only speed"},
    {PARAM(keep_support, HY_BOOL), "false",
     .help = "Whether the model keeps its support vectors even with the linear kernel, which "
             "predicts without them"},
    {0},
};

static bool is_precomputed(const svm_params *chosen) {
    return chosen->kernel.kernel == HY_PRECOMPUTED_KERNEL;
}

static unsigned needs(const void *chosen) {
    return (is_precomputed(chosen) ? HY_NEEDS_EVERY_NUMBER : hy_needs_scaled_distances(chosen)) |
           hy_calibration_needs(((const svm_params *)chosen)->probability) |
           (((const svm_params *)chosen)->kernel.kernel == HY_POLY_KERNEL ? HY_NEEDS_BOUNDS : 0);
}

static double cost(hy_shape shape) {
    /* Each pair of classes has a smaller problem, but its own pass over the rows. */
    double pair_of_rows = 5e-9 + 1.5e-10 * shape.numbers + 5e-10 * shape.entries;
    return shape.rows * shape.rows * pair_of_rows / fmax(shape.classes / 3, 1) +
           1.5e-8 * shape.rows * shape.classes * shape.classes / 2;
}

typedef struct {
    hy_arena *arena;
    const hy_fitted *self;
    const hy_data *data;
    hy_matrix x;
    double origin, unit; /* of a regression target */
    hy_kernel_cache *caches;
    hy_expansion *expansions;
    hy_dual_outcome *outcomes;
} learning;

/* The earlier fit's coefficients, shrunk if C is now smaller, are within the bounds and sum to
 * zero. */
static void start_warm(const learning *l, const hy_subproblem *rows, const hy_dual_problem *problem,
                       double *solution) {
    const hy_decision *warm_start = l->self->warm_start->state, *own = l->self->state;
    if (warm_start->scheme.kind != own->scheme.kind ||
        warm_start->scheme.n_functions != own->scheme.n_functions)
        return;
    const hy_matrix *coefficients = &warm_start->kernel.coefficients;
    int64_t k = coefficients->starts[rows->function],
            end = coefficients->starts[rows->function + 1];
    double shrink = 1;
    for (size_t i = 0; i < rows->count && k < end; i++) {
        if (l->data->source_rows[rows->rows[i]] !=
            warm_start->kernel.rows[coefficients->indices[k]])
            continue;
        double value = coefficients->values[k++];
        size_t v = i + (l->data->values && value < 0 ? rows->count : 0);
        solution[v] = value;
        shrink = fmin(shrink, (value > 0 ? problem->upper[v] : problem->lower[v]) / value);
    }
    for (size_t v = 0; v < problem->variables; v++)
        solution[v] =
            k == end ? fmax(fmin(solution[v] * shrink, problem->upper[v]), problem->lower[v]) : 0;
}

static bool learn(hy_run *run, void *job, const hy_subproblem *rows, size_t worker) {
    HY_SCRATCH(scratch);
    const learning *l = job;
    const svm_params *chosen = l->self->params;
    const hy_kernel_form *form = &((const hy_decision *)l->self->state)->kernel;
    size_t count = rows->count, variables = l->data->values ? 2 * count : count;
    double *targets = hy_allocate(run, &scratch, 4, variables * sizeof(double));
    HY_TRY(targets);
    double *lower = targets + variables, *upper = lower + variables, *solution = upper + variables;
    for (size_t v = 0; v < variables; v++) {
        size_t i = v < count ? v : v - count;
        double sign = (l->data->values ? v < count : rows->labels[i]) ? 1 : -1;
        targets[v] = l->data->values
                         ? l->data->values[rows->rows[i]] - l->origin - sign * chosen->epsilon
                         : sign;
        (sign > 0 ? upper : lower)[v] = sign * chosen->C * rows->weights[i];
    }
    hy_dual_problem problem = {.kernel = &form->kernel,
                               .points = {.kernels = hy_best_kernels(),
                                          .x = l->x,
                                          .rows = rows->rows,
                                          .count = count,
                                          .centre = form->centre},
                               .columns = is_precomputed(chosen) ? l->data->source_rows : NULL,
                               .variables = variables,
                               .targets = targets,
                               .lower = lower,
                               .upper = upper,
                               .tolerance = chosen->tol * l->unit,
                               .max_steps = chosen->max_iter > 0 ? (size_t)chosen->max_iter
                                                                 : 1000000 + 500 * count};
    if (l->self->warm_start && ((const hy_decision *)l->self->warm_start->state)->kernel.rows)
        start_warm(l, rows, &problem, solution);
    hy_dual_outcome *outcome = &l->outcomes[rows->function];
    HY_TRY(hy_solve_dual(run, &problem, &l->caches[worker], solution, outcome));

    hy_expansion found = {.intercept = outcome->intercept + l->origin};
    for (size_t i = 0; i < count; i++) {
        solution[i] += variables > count ? solution[count + i] : 0;
        found.count += solution[i] != 0;
    }
    found.rows = HY_NEW(run, l->arena, uint32_t, found.count);
    found.coefficients = HY_NEW(run, l->arena, double, found.count);
    HY_TRY(found.rows && found.coefficients);
    for (size_t i = 0, at = 0; i < count; i++) {
        if (solution[i] != 0) {
            found.rows[at] = rows->rows[i];
            found.coefficients[at++] = solution[i];
        }
    }
    l->expansions[rows->function] = found;
    return true;
}

/* A target in thousands would otherwise be all but ignored at C = 1. */
static bool settle_units(hy_run *run, const hy_data *data, svm_params *chosen, learning *l) {
    double variance = 0;
    hy_design target = hy_design_of((hy_matrix){data->x->rows, 1, data->values, 1}, NULL);
    HY_TRY(!data->values || hy_column_moments(run, &target, data->weights, &l->origin, &variance));
    l->unit = data->standardised && variance > 0 ? sqrt(variance) : 1;
    chosen->C = chosen->C < 0 ? l->unit : chosen->C;
    chosen->epsilon = chosen->epsilon < 0 ? l->unit / 10 : chosen->epsilon;
    return true;
}

/* A precomputed kernel's functions are linear in its columns. */
static bool weigh_columns(hy_run *run, hy_fitted *self, const learning *l) {
    svm_state *state = self->state;
    hy_linear_form *form = &state->decision.linear;
    size_t functions = state->decision.scheme.n_functions, columns = l->x.columns;
    bool *used = HY_NEW(run, l->arena, bool, columns);
    HY_TRY(used && hy_new_linear_form(run, self->arena, &l->x, NULL, false, functions, form));
    for (size_t f = 0; f < functions; f++) {
        const hy_expansion *own = &l->expansions[f];
        form->bases[f] = form->intercepts[f] = own->intercept;
        for (size_t i = 0; i < own->count; i++) {
            uint32_t column = l->data->source_rows[own->rows[i]];
            form->weights[f * columns + column] = own->coefficients[i];
            state->n_support += !used[column];
            used[column] = true;
        }
    }
    state->decision.kernel.centre = NULL;
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    svm_params *chosen = self->params;
    svm_state *state = self->state;
    hy_decision *decision = &state->decision;
    const double *weights;
    learning l = {&scratch, self, data};
    decision->kernel.kernel = chosen->kernel;
    HY_TRY(hy_matrix_of(run, &scratch, data->x, true, &l.x) &&
           (!is_precomputed(chosen) || hy_check_kernel_matrix(run, &l.x, data->table_rows)) &&
           hy_weigh_classes(run, &scratch, data, &chosen->class_weight, &weights) &&
           hy_plan_scheme(run, self->arena, data, weights, chosen->multiclass != HY_ONE_VS_ALL,
                          &decision->scheme) &&
           settle_units(run, data, chosen, &l) &&
           (decision->kernel.centre =
                hy_settle_kernel(run, self->arena, &l.x, data->weights, &decision->kernel.kernel)));
    size_t functions = decision->scheme.n_functions, workers = hy_workers(run, functions);
    l.caches = HY_NEW(run, &scratch, hy_kernel_cache, workers);
    l.expansions = HY_NEW(run, &scratch, hy_expansion, functions);
    l.outcomes = HY_NEW(run, &scratch, hy_dual_outcome, functions);
    HY_TRY(hy_ok(run));
    double bytes = fmin(ldexp(chosen->cache_size, 20), hy_memory_room(run) / 4);
    for (size_t i = 0; i < workers; i++)
        l.caches[i] = (hy_kernel_cache){&scratch, (size_t)(bytes / sizeof(double)) / workers};
    HY_TRY(hy_learn_each_function(run, data, weights, &decision->scheme, learn, &l));
    decision->converged = true;
    for (size_t f = 0; f < functions; f++) {
        decision->converged &= l.outcomes[f].converged;
        decision->iterations = HY_MAX(decision->iterations, l.outcomes[f].steps);
        state->objective -= l.outcomes[f].objective;
    }
    if (!decision->converged)
        hy_warn(run, "svm: did not converge; scale the columns, lower C, or raise max_iter");
    if (is_precomputed(chosen))
        return weigh_columns(run, self, &l);
    HY_TRY(hy_assemble_kernel_form(run, self, data, &l.x, l.expansions));
    state->n_support = decision->kernel.support.rows;
    /* The next fit of a tuning still starts from the coefficients, which are not saved either. */
    if (decision->linear.weights && !chosen->keep_support)
        decision->kernel.centre = NULL;
    return true;
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    svm_state *state = self->state;
    HY_TRY(hy_decision_archive(archive, self) &&
           hy_archive_real(archive, "objective", &state->objective));
    if (archive->loading && is_precomputed(self->params))
        state->decision.kernel.kernel.kernel = HY_PRECOMPUTED_KERNEL;
    if (!state->decision.kernel.centre)
        return hy_archive_size(archive, "n_support", &state->n_support, HY_MAX_ROWS) &&
               hy_archive_real(archive, "gamma", &state->decision.kernel.kernel.gamma);
    if (archive->loading)
        state->n_support = state->decision.kernel.support.rows;
    return true;
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const svm_state *state = self->state;
    const hy_kernel_form *form = &state->decision.kernel;
    hy_put_convergence(run, &state->decision, report, object);
    hy_put_kernel(run, &form->kernel, report, object);
    hy_put_count(run, object, "n_support", state->n_support);
    hy_put_number(run, object, "objective", state->objective);
    hy_view_text(run, report, "It rests on %zu support vector%s, with C = %s.", state->n_support,
                 hy_plural(state->n_support),
                 hy_rounded(((const svm_params *)self->params)->C, 4).text);
    hy_put_boundary(run, self, true, report, object);
    hy_put_coefficients(run, self, NULL, options, report, object);
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .cost = cost,
    .margins = hy_decision_margins,
    HY_DECISION_FUNCTIONS,
    .only_ranks = true,
    .opaque = true,
    .warm_starts = true,
};

const hy_method hy_svm_method = {
    .name = "svm",
    .title = "support vector machine",
    .purpose = "A support vector machine with a linear, polynomial, RBF or other kernel",
    .details = "Its time grows about as the square of the rows. It gives scores, and probabilities "
               "only with "
               "probability=true. Predictions are explained by the training rows that weigh most, "
               "or with the linear "
               "kernel by column.",
    .params = params,
    .params_size = sizeof(svm_params),
    .state_size = sizeof(svm_state),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .summarise = summarise,
    .lower = hy_decision_lower,
    .rows_held = hy_decision_rows_held,
    .predictor = &predictor,
};

/* The `logistic` and `linear_svm` methods, which differ in their loss. */
#include "methods/linear/classifiers.h"

#include <string.h>

#include "core/number.h"
#include "linalg/lapack.h"
#include "methods/methods.h"
#include "table/numbers.h"

typedef struct {
    hy_decision decision;
    hy_inference inference;
    double objective;
    bool separable, unbounded;
} classifier_state;

#define PARAM(field, kind) HY_PARAM(hy_classifier_params, field, kind)
#define SHARED_PARAMS(native)                                                                      \
    {PARAM(l1_ratio, HY_REAL), "0", .max = 1,                                                      \
     .help = "The penalty's share on absolute values, which sets some coefficients to 0"},         \
        HY_CLASS_WEIGHT_PARAM(hy_classifier_params),                                               \
        HY_MULTICLASS_PARAM(hy_classifier_params, native),                                         \
        {PARAM(fit_intercept, HY_BOOL), "true",                                                    \
         .help = "Whether there is an intercept, which is never penalised"},                       \
        {PARAM(max_iter, HY_INTEGER), "1000", .help = "The most iterations"}, {                    \
        PARAM(tol, HY_REAL), "1e-4",                                                               \
            .help = "It stops within about the square of this, relatively, of the least objective" \
    }

static const hy_param logistic_params[] = {
    {PARAM(C, HY_REAL), "1", .min = 1e-100,
     .help = "The weight of the loss against the penalty; inf is no penalty, with standard errors"},
    SHARED_PARAMS("one multinomial model"),
    {0},
};

static const hy_param svm_params[] = {
    {PARAM(C, HY_REAL), "1", .min = 1e-100, .max = 1e100,
     .help = "The weight of the loss against the width of the margin"},
    SHARED_PARAMS("ova"),
    HY_PROBABILITY_PARAM(hy_classifier_params),
    {0},
};

static unsigned needs(const void *given) {
    const hy_classifier_params *chosen = given;
    return hy_linear_needs(!isinf(chosen->C), chosen->fit_intercept) |
           hy_calibration_needs(chosen->probability);
}

static double cost(hy_shape shape) {
    return shape.rows * (7e-8 * shape.numbers + 2.5e-6 * shape.entries) *
           (shape.classes > 2 ? shape.classes : 1);
}

/* The covariance of the estimates is the inverse Hessian. Terms that the rows do not pin down get
 * no standard error. */
bool hy_infer_from_hessian(hy_run *run, hy_fitted *self, const hy_convex_problem *problem,
                           double *hessian) {
    HY_SCRATCH(scratch);
    size_t sets = problem->functions - (problem->functions > 1),
           width = problem->design.x.columns + 1, size = sets * width;
    double *diagonal = HY_NEW(run, &scratch, double, size),
           *vector = HY_NEW(run, &scratch, double, size),
           *errors = HY_NEW(run, self->arena, double, size);
    const double *origin = hy_users_origin(run, &scratch, self);
    HY_TRY(hy_ok(run));
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; !problem->intercept && i % width == 0 && j < size; j++)
            hessian[i * size + j] = hessian[j * size + i] = 0;
        diagonal[i] = hessian[i * size + i];
        hessian[i * size + i] = diagonal[i] > 0 ? diagonal[i] * (1 + 1e-13) : 1;
    }
    if (!hy_cholesky(run, hessian, size))
        return true;
    for (size_t i = 0; i < size && hy_keep_going(run); i++) {
        memset(vector, 0, size * sizeof *vector);
        vector[i] = 1;
        bool is_intercept = i % width == 0;
        for (size_t j = 0; is_intercept && j < problem->design.x.columns; j++)
            vector[i + 1 + j] = diagonal[i + 1 + j] > 0 ? origin[j] : 0;
        hy_solve_triangular(hessian, size, size, true, vector);
        double variance = problem->design.kernels->dot(vector, vector, size);
        if (diagonal[i] == 0 || (!is_intercept && variance * diagonal[i] > 1e11))
            errors[i] = NAN;
        else
            errors[i] = sqrt(variance) /
                        (i % width ? hy_feature_unit(self->inputs, i % width - 1).scale : 1);
    }
    ((classifier_state *)self->state)->inference = (hy_inference){sets, errors, INFINITY};
    return hy_ok(run);
}

static bool infer(hy_run *run, const hy_convex_problem *problem, const double *parameters,
                  hy_fitted *self) {
    HY_SCRATCH(scratch);
    size_t first = problem->functions > 1,
           size = (problem->functions - first) * (problem->design.x.columns + 1),
           cells = problem->functions * problem->design.count;
    double *scores = HY_NEW(run, &scratch, double, cells),
           *slopes = HY_NEW(run, &scratch, double, cells),
           *hessian = HY_NEW(run, &scratch, double, size *size), unused[2];
    return hy_ok(run) && hy_convex_scores(run, problem, parameters, scores) &&
           hy_measure_loss(run, problem, scores, scores, 0, slopes, &unused[0], &unused[1]) &&
           hy_loss_hessian(run, problem, scores, slopes, first, hessian) &&
           hy_infer_from_hessian(run, self, problem, hessian);
}

const hy_loss *hy_choose_loss(const hy_fitted *self, hy_decision *decision) {
    bool all_at_once = decision->scheme.kind == HY_PER_CLASS &&
                       ((const hy_classifier_params *)self->params)->multiclass == HY_NATIVE;
    decision->link = self->method != &hy_logistic_method ? HY_NO_LINK
                     : all_at_once                       ? HY_SOFTMAX_LINK
                                                         : HY_SIGMOID_LINK;
    return decision->link == HY_NO_LINK ? &hy_squared_hinge_loss
           : all_at_once                ? &hy_softmax_loss
                                        : &hy_logistic_loss;
}

hy_convex_problem hy_pose_convex(const hy_fitted *self, const hy_decision *decision,
                                 const hy_loss *loss, const hy_matrix *x,
                                 const hy_subproblem *rows) {
    const hy_classifier_params *chosen = self->params;
    return (hy_convex_problem){.design = {.kernels = hy_best_kernels(),
                                          .x = *x,
                                          .rows = rows->rows,
                                          .count = rows->count,
                                          .centre = decision->linear.centre},
                               .loss = loss,
                               .functions =
                                   loss == &hy_softmax_loss ? decision->scheme.n_functions : 1,
                               .labels = rows->labels,
                               .weights = rows->weights,
                               .penalty = (1 - chosen->l1_ratio) / chosen->C,
                               .absolute_penalty = chosen->l1_ratio / chosen->C,
                               .tolerance = chosen->tol,
                               .intercept = chosen->fit_intercept,
                               .max_iterations = (size_t)chosen->max_iter};
}

bool hy_keep_solution(hy_run *run, hy_fitted *self, const hy_convex_problem *problem, size_t first,
                      const double *parameters, const hy_convex_outcome *outcome) {
    hy_decision *decision = self->state;
    size_t columns = problem->design.x.columns;
    for (size_t f = 0; f < problem->functions; f++) {
        decision->linear.bases[first + f] = parameters[f * (columns + 1)];
        memcpy(decision->linear.weights + (first + f) * columns, parameters + f * (columns + 1) + 1,
               columns * sizeof(double));
    }
    /* Where only some rows are separable, the other coefficients still settle. */
    bool inferable = problem->penalty + problem->absolute_penalty == 0 &&
                     (outcome->converged || (outcome->unbounded && !outcome->separable)) &&
                     problem->functions == decision->scheme.n_functions;
    if (inferable && hy_fullest_form(problem) != HY_EXACT)
        hy_note(run, "logistic: there are too many coefficients for standard errors");
    return inferable && hy_fullest_form(problem) == HY_EXACT;
}

typedef struct {
    hy_fitted *self;
    hy_matrix x;
    const hy_loss *loss;
    const hy_linear_form *start; /* or NULL */
    hy_convex_outcome *outcomes;
} learning;

static bool learn(hy_run *run, void *job, const hy_subproblem *rows, size_t worker) {
    HY_SCRATCH(scratch);
    const learning *l = job;
    const hy_classifier_params *chosen = l->self->params;
    size_t first = l->loss == &hy_softmax_loss ? 0 : rows->function, columns = l->x.columns;
    hy_convex_problem problem = hy_pose_convex(l->self, l->self->state, l->loss, &l->x, rows);
    double *parameters =
        hy_allocate(run, &scratch, problem.functions, (columns + 1) * sizeof(double));
    HY_TRY(parameters);
    for (size_t f = 0; l->start && f < problem.functions; f++) {
        const double *weights = l->start->weights + (first + f) * columns;
        double base = l->start->bases[first + f];
        for (size_t j = 0; j < columns; j++)
            base += weights[j] * (problem.design.centre[j] - l->start->centre[j]);
        parameters[f * (columns + 1)] = chosen->fit_intercept ? base : 0;
        memcpy(parameters + f * (columns + 1) + 1, weights, columns * sizeof(double));
    }
    HY_TRY((problem.absolute_penalty > 0 ? hy_minimise_sparsely : hy_minimise)(
        run, &problem, parameters, &l->outcomes[first]));
    return !hy_keep_solution(run, l->self, &problem, first, parameters, &l->outcomes[first]) ||
           infer(run, &problem, parameters, l->self);
}

void hy_gather_outcomes(hy_run *run, const hy_convex_outcome *outcomes, size_t count,
                        hy_fitted *self) {
    classifier_state *state = self->state;
    hy_set_intercepts(&state->decision.linear, state->decision.scheme.n_functions,
                      hy_feature_count(self->inputs));
    state->decision.converged = true;
    state->separable = count > 0;
    for (size_t i = 0; i < count; i++) {
        state->decision.converged &= outcomes[i].converged;
        state->decision.iterations = HY_MAX(state->decision.iterations, outcomes[i].iterations);
        state->separable &= outcomes[i].separable;
        state->objective += outcomes[i].objective;
        state->unbounded |= outcomes[i].unbounded;
    }
    if (state->unbounded)
        hy_warn(run,
                "logistic: the classes are separable%s, so without a penalty the coefficients grow "
                "for ever and it cannot "
                "converge; give C a finite value",
                state->separable ? "" : " in part");
    else if (!state->decision.converged)
        hy_warn(run, "%s: did not converge; raise max_iter, or lower C", self->method->name);
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const hy_classifier_params *chosen = self->params;
    hy_decision *decision = self->state;
    const hy_decision *warm_start = self->warm_start ? self->warm_start->state : NULL;
    const hy_scheme *scheme = &decision->scheme;
    const double *weights;
    learning l = {self};
    HY_TRY(hy_matrix_of(run, &scratch, data->x, true, &l.x) &&
           hy_weigh_classes(run, &scratch, data, &chosen->class_weight, &weights) &&
           hy_plan_scheme(run, self->arena, data, weights, chosen->multiclass == HY_ALL_VS_ALL,
                          &decision->scheme) &&
           hy_new_linear_form(run, self->arena, &l.x, data->weights, chosen->fit_intercept,
                              scheme->n_functions, &decision->linear));
    l.loss = hy_choose_loss(self, decision);
    if (warm_start && !((const classifier_state *)self->warm_start->state)->unbounded &&
        warm_start->scheme.n_functions == scheme->n_functions &&
        warm_start->link == decision->link &&
        ((const hy_classifier_params *)self->warm_start->params)->fit_intercept ==
            chosen->fit_intercept)
        l.start = &warm_start->linear;
    HY_TRY(l.outcomes = HY_NEW(run, &scratch, hy_convex_outcome, scheme->n_functions));
    hy_subproblem all;
    if (l.loss == &hy_softmax_loss)
        HY_TRY(hy_make_subproblem(run, &scratch, data, weights, scheme, SIZE_MAX, &all) &&
               learn(run, &l, &all, 0));
    else
        HY_TRY(hy_learn_each_function(run, data, weights, scheme, learn, &l));
    hy_gather_outcomes(run, l.outcomes, l.loss == &hy_softmax_loss ? 1 : scheme->n_functions, self);
    return hy_ok(run);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    classifier_state *state = self->state;
    return hy_decision_archive(archive, self) &&
           hy_archive_inference(archive, self, &state->inference) &&
           hy_archive_real(archive, "objective", &state->objective) &&
           hy_archive_bool(archive, "separable", &state->separable) &&
           hy_archive_bool(archive, "unbounded", &state->unbounded);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const classifier_state *state = self->state;
    double C = ((const hy_classifier_params *)self->params)->C;
    hy_put_convergence(run, &state->decision, report, object);
    if (self->method == &hy_linear_svm_method)
        hy_put_boundary(run, self, true, report, object);
    hy_put_coefficients(run, self, &state->inference, options, report, object);
    hy_put_number(run, object, "objective", isinf(C) ? state->objective : C * state->objective);
    hy_put_bool(run, object, "separable", state->separable);
    if (isinf(C)) {
        hy_put_number(run, object, "deviance", 2 * state->objective);
        hy_view_text(run, report, "The deviance is %s.", hy_rounded(2 * state->objective, 6).text);
    }
    if (state->unbounded && !state->separable)
        hy_view_text(run, report,
                     "The classes are separable in part: a coefficient with a huge standard error "
                     "would grow for ever.");
    if (state->separable)
        hy_view_text(run, report,
                     "The classes are separable: every training row is on its own side%s.",
                     isinf(C) ? "" : ", so the penalty alone sets the size of the coefficients");
}

static const char *obstacle_to_streaming(const void *given) {
    return ((const hy_classifier_params *)given)->l1_ratio > 0 ? "l1_ratio" : NULL;
}

#define SHARED_FIELDS                                                                    \
    .params_size = sizeof(hy_classifier_params), .state_size = sizeof(classifier_state), \
    .needs = needs, .fit = fit, .archive = archive_state, .summarise = summarise

static const hy_predictor logistic_predictor = {
    .tasks = HY_CLASSIFICATION,
    .cost = cost,
    HY_DECISION_FUNCTIONS,
    .warm_starts = true,
};

const hy_method hy_logistic_method = {
    .name = "logistic",
    .title = "logistic regression",
    .purpose = "Logistic regression, binary and multinomial",
    .details = "Minimises C times the log loss plus half the squared coefficients, or with "
               "l1_ratio their absolute values. It converges on unscaled columns, reports odds "
               "ratios, and says when the classes are separable.",
    .params = logistic_params,
    .streaming =
        &(const hy_streaming){.obstacle = obstacle_to_streaming, .passes = &hy_logistic_passes},
    SHARED_FIELDS,
    .lower = hy_decision_lower,
    .predictor = &logistic_predictor,
};

static const hy_predictor linear_svm_predictor = {
    .margins = hy_decision_margins,
    .tasks = HY_CLASSIFICATION,
    .cost = cost,
    .only_ranks = true,
    HY_DECISION_FUNCTIONS,
    .warm_starts = true,
};

const hy_method hy_linear_svm_method = {
    .name = "linear_svm",
    .title = "linear SVM",
    .purpose = "A linear support vector machine for large tables",
    .details = "Minimises C times the squared hinge loss plus half the squared coefficients, and "
               "reports the margin. "
               "For the plain hinge loss, use svm:kernel=linear.",
    .params = svm_params,
    SHARED_FIELDS,
    .lower = hy_decision_lower,
    .predictor = &linear_svm_predictor,
};

/* Limited-memory BFGS on top of a Hessian that is rebuilt whenever the iterations since the last
 * one have cost as much as that does. On a small problem that is every time, which is Newton's
 * method; on any, columns need no scaling. The scores are kept, so a line search never touches the
 * table. */
#include "methods/linear/convex.h"

#include <math.h>
#include <string.h>

enum { MEMORY = 12, ALWAYS_NEWTON_SIZE = 100 };

typedef struct {
    const hy_convex_problem *problem;
    const hy_kernels *kernels;
    size_t size, cells;
    double *parameters, *gradient, *direction;
    double *scores, *change, *slopes; /* [row][function] */
    double objective;
    hy_preconditioner preconditioner;
    double *steps, *responses; /* the latest changes in parameters and gradient, in a ring */
    double *spare;
    size_t newest, remembered;
} search;

/* The dot product over the weights alone. */
static double penalised_dot(const search *s, const double *a, const double *b) {
    size_t width = s->problem->design.x.columns + 1;
    double sum = 0;
    for (size_t first = 0; first < s->size; first += width)
        sum += s->kernels->dot(a + first + 1, b + first + 1, width - 1);
    return s->problem->penalty * sum;
}

static bool update_gradient(hy_run *run, search *s) {
    const hy_convex_problem *problem = s->problem;
    size_t width = problem->design.x.columns + 1;
    HY_TRY(
        hy_sum_rows(run, &problem->design, s->slopes, problem->functions, s->gradient + 1, width));
    for (size_t f = 0; f < problem->functions; f++) {
        double sum = 0;
        for (size_t at = f; problem->intercept && at < s->cells; at += problem->functions)
            sum += s->slopes[at];
        s->gradient[f * width] = sum;
        s->kernels->add_scaled(s->gradient + f * width + 1, s->parameters + f * width + 1,
                               problem->penalty, width - 1);
    }
    return true;
}

/* Sets the direction, and returns how fast the objective falls along it. */
static double choose_direction(search *s) {
    double amounts[MEMORY], curvatures[MEMORY], *d = s->direction;
    for (size_t j = 0; j < s->size; j++)
        d[j] = -s->gradient[j];
    for (size_t age = 0; age < s->remembered; age++) {
        size_t at = (s->newest + MEMORY - age) % MEMORY * s->size;
        curvatures[age] = s->kernels->dot(s->steps + at, s->responses + at, s->size);
        amounts[age] = s->kernels->dot(s->steps + at, d, s->size) / curvatures[age];
        s->kernels->add_scaled(d, s->responses + at, -amounts[age], s->size);
    }
    hy_precondition(s->problem, &s->preconditioner, d);
    /* An approximate Hessian is scaled to agree with the latest step. */
    if (s->remembered && s->preconditioner.form != HY_EXACT) {
        const double *response = s->responses + s->newest * s->size;
        hy_precondition(s->problem, &s->preconditioner,
                        memcpy(s->spare, response, s->size * sizeof *response));
        double scale = curvatures[0] / s->kernels->dot(response, s->spare, s->size);
        for (size_t j = 0; j < s->size; j++)
            d[j] *= scale;
    }
    for (size_t age = s->remembered; age-- > 0;) {
        size_t at = (s->newest + MEMORY - age) % MEMORY * s->size;
        s->kernels->add_scaled(d, s->steps + at,
                               amounts[age] -
                                   s->kernels->dot(s->responses + at, d, s->size) / curvatures[age],
                               s->size);
    }
    return -s->kernels->dot(s->gradient, d, s->size);
}

/* Finds where the slope along the direction has all but vanished, by secants within a bracket, and
 * leaves the objective and the slopes as they are there. */
static bool search_line(hy_run *run, search *s, double fall, double *length) {
    enum { MOST_TRIES = 50 };
    double pp = penalised_dot(s, s->parameters, s->parameters),
           pd = penalised_dot(s, s->parameters, s->direction);
    double dd = penalised_dot(s, s->direction, s->direction), start = s->objective;
    double low = 0, low_slope = -fall, high = INFINITY, high_slope = 0, t = 1;
    for (int tries = 1;; tries++) {
        double loss, slope;
        HY_TRY(hy_measure_loss(run, s->problem, s->scores, s->change, t, s->slopes, &loss, &slope));
        s->objective = loss + pp / 2 + t * pd + t * t * dd / 2;
        slope += pd + t * dd;
        *length = t;
        if (tries == MOST_TRIES ||
            (fabs(slope) <= 0.1 * fall && s->objective <= start * (1 + 1e-13)))
            return true;
        *(slope < 0 ? &low : &high) = t;
        *(slope < 0 ? &low_slope : &high_slope) = slope;
        double share = low_slope / (low_slope - high_slope);
        t = isinf(high) ? 2 * t
                        : low + (high - low) * fmin(fmax(isfinite(share) ? share : 0, 0.1), 0.9);
    }
}

static bool take_step(hy_run *run, search *s, double fall) {
    double length;
    HY_TRY(hy_convex_scores(run, s->problem, s->direction, s->change) &&
           search_line(run, s, fall, &length));
    size_t slot = (s->newest + 1) % MEMORY;
    double *step = s->steps + slot * s->size, *response = s->responses + slot * s->size;
    for (size_t j = 0; j < s->size; j++) {
        s->parameters[j] += step[j] = length * s->direction[j];
        response[j] = -s->gradient[j];
    }
    s->kernels->add_scaled(s->scores, s->change, length, s->cells);
    HY_TRY(update_gradient(run, s));
    s->kernels->add_scaled(response, s->gradient, 1, s->size);
    s->newest = slot;
    s->remembered =
        s->kernels->dot(step, response, s->size) > 0 ? HY_MIN(s->remembered + 1, MEMORY) : 0;
    return true;
}

static bool is_separated(const search *s) {
    size_t functions = s->problem->functions;
    for (size_t i = 0; i < s->problem->design.count; i++) {
        const double *scores = s->scores + i * functions;
        size_t label = (size_t)s->problem->labels[i];
        HY_TRY(functions > 1 || (label ? scores[0] > 0 : scores[0] < 0));
        for (size_t k = 0; functions > 1 && k < functions; k++)
            HY_TRY(k == label || scores[k] < scores[label]);
    }
    return true;
}

/* At a true minimum the last step moves no score by much. Where some rows can be separated, it
 * keeps pushing them out however little is left to gain. */
static bool is_still_pushing(const search *s) {
    double greatest = 0;
    for (size_t at = 0; at < s->cells; at++)
        greatest = fmax(greatest, fabs(s->change[at]));
    return greatest > 0.3;
}

static bool iterate(hy_run *run, hy_pool *pool, search *s, hy_convex_outcome *outcome) {
    const hy_convex_problem *problem = s->problem;
    hy_hessian_form fullest = hy_fullest_form(problem),
                    first = problem->functions > 1 ? HY_MIN(fullest, HY_SHARED) : fullest;
    if (s->size > ALWAYS_NEWTON_SIZE && hy_form_cost(problem, first, s->slopes) > 20)
        first = HY_DIAGONAL;
    HY_TRY(hy_build_preconditioner(run, pool, problem, first, s->scores, s->slopes,
                                   &s->preconditioner));
    /* A shared Hessian is only roughly right however fresh, so rebuilding it gains less. */
    double patience = fullest == HY_SHARED ? 3 : 1;
    double start = s->objective, age = 0,
           enough = fmax(problem->tolerance * problem->tolerance, 1e-24);
    for (bool doubtful = false;
         !outcome->converged && outcome->iterations < problem->most_iterations;) {
        if (doubtful ||
            (age > 0 && (s->size <= ALWAYS_NEWTON_SIZE ||
                         age >= patience * hy_form_cost(problem, fullest, s->slopes)))) {
            HY_TRY(hy_build_preconditioner(run, pool, problem, fullest, s->scores, s->slopes,
                                           &s->preconditioner));
            s->remembered = s->preconditioner.form == HY_EXACT ? 0 : s->remembered;
            age = 0;
        }
        double fall = choose_direction(s);
        HY_REQUIRE(isfinite(fall), run, HY_BAD_DATA,
                   "the values are too large or too small to fit; scale them");
        /* Only a fresh Hessian can be trusted to say that little is left. */
        bool settled = fall <= 2 * enough * s->objective;
        if ((doubtful =
                 settled && (age > 0 || (!outcome->iterations && first != fullest && !doubtful))))
            continue;
        HY_TRY(fall <= 0 || take_step(run, s, fall));
        outcome->converged = settled;
        outcome->iterations++;
        age++;
        hy_progress(run, "fitting", (double)outcome->iterations / (double)problem->most_iterations);
        if (problem->penalty == 0 && s->objective < 1e-6 * start && is_separated(s))
            break;
    }
    return true;
}

bool hy_minimise(hy_run *run, const hy_convex_problem *problem, double *parameters,
                 hy_convex_outcome *outcome) {
    HY_SCRATCH(scratch);
    size_t size = problem->functions * (problem->design.x.columns + 1),
           cells = problem->functions * problem->design.count;
    search s = {problem,
                problem->design.kernels,
                size,
                cells,
                parameters,
                HY_NEW(run, &scratch, double, size),
                HY_NEW(run, &scratch, double, size),
                HY_NEW(run, &scratch, double, cells),
                HY_NEW(run, &scratch, double, cells),
                HY_NEW(run, &scratch, double, cells),
                .steps = HY_NEW(run, &scratch, double, MEMORY *size),
                .responses = HY_NEW(run, &scratch, double, MEMORY *size),
                .spare = HY_NEW(run, &scratch, double, size)};
    double unused;
    *outcome = (hy_convex_outcome){0};
    HY_TRY(hy_ok(run) && hy_convex_scores(run, problem, parameters, s.scores) &&
           hy_measure_loss(run, problem, s.scores, s.change, 0, s.slopes, &s.objective, &unused) &&
           update_gradient(run, &s));
    s.objective += penalised_dot(&s, parameters, parameters) / 2;
    HY_TRY(iterate(run, &scratch, &s, outcome));
    outcome->objective = s.objective;
    outcome->separable = is_separated(&s);
    outcome->unbounded = problem->penalty == 0 && problem->loss != HY_SQUARED_HINGE_LOSS &&
                         (outcome->separable || (outcome->converged && is_still_pushing(&s)));
    outcome->converged &= !outcome->unbounded;
    return true;
}

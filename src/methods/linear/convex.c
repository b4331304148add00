/* Fitting a linear model by L-BFGS (optimize/lbfgs.h) on top of a Hessian that is rebuilt
 * whenever the iterations since the last one have cost as much as that does. On a small problem
 * that is every time, which is Newton's method; on any, columns need no scaling. The scores are
 * kept, so a line search never touches the table. */
#include "methods/linear/convex.h"
#include "linalg/row_space.h"

#include <math.h>
#include <string.h>

enum { ALWAYS_NEWTON_SIZE = 100 };

typedef struct {
    const hy_convex_problem *problem;
    const hy_kernels *kernels;
    size_t cells;
    double *parameters;
    double *scores, *change, *slopes; /* [row][function] */
    hy_lbfgs aim;
    hy_preconditioner preconditioner;
    double objective;
    double penalty[3]; /* along the direction it is [0] + length [1] + length² [2] */
} search;

static bool update_gradient(hy_run *run, search *s) {
    HY_TRY(hy_loss_gradient(run, s->problem, s->slopes, s->aim.gradient));
    hy_add_penalty_gradient(s->problem, s->parameters, s->aim.gradient);
    return true;
}

/* Leaves the objective and the slopes as they are at that length. */
static bool measure_at(hy_run *run, void *job, double t, double *objective, double *slope) {
    search *s = job;
    double loss;
    HY_TRY(hy_measure_loss(run, s->problem, s->scores, s->change, t, s->slopes, &loss, slope));
    *objective = s->objective = loss + s->penalty[0] + t * s->penalty[1] + t * t * s->penalty[2];
    *slope += s->penalty[1] + 2 * t * s->penalty[2];
    return true;
}

static bool take_step(hy_run *run, search *s, double fall) {
    double length;
    s->penalty[0] = hy_penalised_dot(s->problem, s->parameters, s->parameters) / 2;
    s->penalty[1] = hy_penalised_dot(s->problem, s->parameters, s->aim.direction);
    s->penalty[2] = hy_penalised_dot(s->problem, s->aim.direction, s->aim.direction) / 2;
    HY_TRY(hy_convex_scores(run, s->problem, s->aim.direction, s->change) &&
           hy_search_line(run, measure_at, s, s->objective, fall, &length));
    double *step = s->aim.steps + hy_next_slot(&s->aim),
           *gradient_change = s->aim.gradient_changes + hy_next_slot(&s->aim);
    for (size_t j = 0; j < s->aim.size; j++) {
        s->parameters[j] += step[j] = length * s->aim.direction[j];
        gradient_change[j] = -s->aim.gradient[j];
    }
    s->kernels->add_scaled(s->scores, s->change, length, s->cells);
    HY_TRY(update_gradient(run, s));
    s->kernels->add_scaled(gradient_change, s->aim.gradient, 1, s->aim.size);
    hy_remember_step(&s->aim);
    return true;
}

static bool iterate(hy_run *run, hy_arena *arena, search *s, hy_convex_outcome *outcome) {
    const hy_convex_problem *problem = s->problem;
    hy_hessian_form fullest = hy_fullest_form(problem),
                    first = problem->functions > 1 ? HY_MIN(fullest, HY_SHARED) : fullest;
    if (s->aim.size > ALWAYS_NEWTON_SIZE && hy_form_cost(problem, first, s->slopes) > 20)
        first = HY_DIAGONAL;
    HY_TRY(hy_build_preconditioner(run, arena, problem, first, s->scores, s->slopes,
                                   &s->preconditioner));
    /* A shared Hessian is only roughly right however fresh, so rebuilding it gains less. */
    double patience = fullest == HY_SHARED ? 3 : 1;
    double start = s->objective, age = 0;
    for (bool doubtful = false;
         !outcome->converged && outcome->iterations < problem->max_iterations;) {
        if (doubtful ||
            (age > 0 && (s->aim.size <= ALWAYS_NEWTON_SIZE ||
                         age >= patience * hy_form_cost(problem, fullest, s->slopes)))) {
            HY_TRY(hy_build_preconditioner(run, arena, problem, fullest, s->scores, s->slopes,
                                           &s->preconditioner));
            s->aim.remembered = s->preconditioner.form == HY_EXACT ? 0 : s->aim.remembered;
            age = 0;
        }
        double fall = hy_precondition_direction(&s->preconditioner, &s->aim);
        HY_REQUIRE(isfinite(fall), run, HY_BAD_DATA,
                   "the values are too large or too small to fit; scale them");
        /* Only a fresh Hessian can be trusted to say that little is left. */
        bool settled = hy_is_settled(problem, fall, s->objective);
        if ((doubtful =
                 settled && (age > 0 || (!outcome->iterations && first != fullest && !doubtful))))
            continue;
        HY_TRY(fall <= 0 || take_step(run, s, fall));
        outcome->converged = settled;
        outcome->iterations++;
        age++;
        hy_progress(run, "fitting", (double)outcome->iterations / (double)problem->max_iterations);
        if (problem->penalty == 0 && s->objective < 1e-6 * start &&
            hy_is_separated(problem, s->scores))
            break;
    }
    return true;
}

static bool minimise(hy_run *run, const hy_convex_problem *problem, double *parameters,
                     hy_convex_outcome *outcome) {
    HY_SCRATCH(scratch);
    size_t size = problem->functions * (problem->design.x.columns + 1),
           cells = problem->functions * problem->design.count;
    search s = {.problem = problem,
                .kernels = problem->design.kernels,
                .cells = cells,
                .parameters = parameters,
                .scores = HY_NEW(run, &scratch, double, cells),
                .change = HY_NEW(run, &scratch, double, cells),
                .slopes = HY_NEW(run, &scratch, double, cells),
                .aim = {.kernels = problem->design.kernels,
                        .size = size,
                        .gradient = HY_NEW(run, &scratch, double, size),
                        .direction = HY_NEW(run, &scratch, double, size),
                        .spare = HY_NEW(run, &scratch, double, size),
                        .steps = HY_NEW(run, &scratch, double, HY_LBFGS_MEMORY *size),
                        .gradient_changes = HY_NEW(run, &scratch, double, HY_LBFGS_MEMORY *size)}};
    double unused;
    *outcome = (hy_convex_outcome){0};
    HY_TRY(hy_ok(run) && hy_convex_scores(run, problem, parameters, s.scores) &&
           hy_measure_loss(run, problem, s.scores, s.change, 0, s.slopes, &s.objective, &unused) &&
           update_gradient(run, &s));
    s.objective += hy_penalised_dot(problem, parameters, parameters) / 2;
    HY_TRY(iterate(run, &scratch, &s, outcome));
    outcome->objective = s.objective;
    outcome->separable = hy_is_separated(problem, s.scores);
    outcome->unbounded =
        problem->penalty == 0 && problem->loss != &hy_squared_hinge_loss &&
        (outcome->separable || (outcome->converged && hy_is_still_pushing(s.change, cells)));
    outcome->converged &= !outcome->unbounded;
    return true;
}

/* The solution in the span of the rows, from which the full problem has only rounding to mend. */
static bool start_in_row_space(hy_run *run, const hy_convex_problem *problem, double *parameters) {
    HY_SCRATCH(scratch);
    hy_row_space space;
    hy_convex_outcome outcome;
    HY_TRY(hy_find_row_space(run, &scratch, &problem->design, &space));
    size_t width = space.rows.columns + 1;
    double *reduced = hy_allocate(run, &scratch, problem->functions, width * sizeof *reduced);
    hy_convex_problem narrow = *problem;
    narrow.design = hy_design_of(space.rows, HY_NEW(run, &scratch, double, width));
    for (size_t f = 0; reduced && f < problem->functions; f++)
        reduced[f * width] = problem->labels ? 0 : parameters[0];
    HY_TRY(reduced && hy_ok(run) && (width == 1 || minimise(run, &narrow, reduced, &outcome)));
    for (size_t f = 0; f < problem->functions; f++, parameters += problem->design.x.columns + 1) {
        parameters[0] = reduced[f * width];
        HY_TRY(hy_expand_weights(run, &problem->design, &space, reduced + f * width + 1,
                                 parameters + 1));
    }
    return true;
}

bool hy_minimise(hy_run *run, const hy_convex_problem *problem, double *parameters,
                 hy_convex_outcome *outcome) {
    return (problem->penalty == 0 || !hy_suits_row_space(&problem->design) ||
            start_in_row_space(run, problem, parameters)) &&
           minimise(run, problem, parameters, outcome);
}

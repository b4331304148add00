/* Minimising a smooth convex loss of linear scores plus a ridge penalty, for `logistic`,
 * `linear_svm` and penalised generalised linear models. Parameters are [function][1 + column]: the
 * score at the centre, then the weights.
 */
#ifndef HY_METHODS_LINEAR_CONVEX_H
#define HY_METHODS_LINEAR_CONVEX_H

#include "linalg/matrix.h"
#include "optimize/lbfgs.h"
#include "optimize/loss.h"

/* The objective is the weighted sum of losses + penalty |weights|^2 / 2 + absolute_penalty times
 * the sum of the absolute weights. */
typedef struct {
    hy_design design;
    const hy_loss *loss;
    size_t functions;      /* 1, or for softmax the classes */
    const int32_t *labels; /* 0 or 1, or for softmax the class */
    const double *weights;
    const double *values, *floors; /* instead of labels: see hy_loss_rows */
    double power;
    double penalty, absolute_penalty, tolerance;
    bool intercept;
    size_t max_iterations;
} hy_convex_problem;

typedef struct {
    bool converged;
    bool separable; /* every row is on its own class's side */
    bool unbounded; /* without a penalty, some weights would grow for ever */
    size_t iterations;
    double objective;
} hy_convex_outcome;

/* Starts from `parameters`. */
bool hy_minimise(hy_run *run, const hy_convex_problem *problem, double *parameters,
                 hy_convex_outcome *outcome);

/* The same with an absolute penalty. */
bool hy_minimise_sparsely(hy_run *run, const hy_convex_problem *problem, double *parameters,
                          hy_convex_outcome *outcome);

/* ---- objective.c ---- */

/* The scores [row][function] of some parameters. */
bool hy_convex_scores(hy_run *run, const hy_convex_problem *problem, const double *parameters,
                      double *scores);

/* The weighted loss at scores + length * change, and its derivative with respect to length.
 * `slopes` receives the derivative with respect to each score. */
bool hy_measure_loss(hy_run *run, const hy_convex_problem *problem, const double *scores,
                     const double *change, double length, double *slopes, double *loss,
                     double *derivative);

/* The gradient of the loss alone, from the derivatives with respect to the scores. */
bool hy_loss_gradient(hy_run *run, const hy_convex_problem *problem, const double *slopes,
                      double *gradient);
void hy_add_penalty_gradient(const hy_convex_problem *problem, const double *parameters,
                             double *gradient);

/* The penalty times the dot product over the weights alone. */
double hy_penalised_dot(const hy_convex_problem *problem, const double *a, const double *b);

/* Whether every row is on its own class's side. */
bool hy_is_separated(const hy_convex_problem *problem, const double *scores);

/* At a true minimum the last step changes no score by much. Where some rows can be separated, it
 * keeps pushing them out however little is left to gain. */
bool hy_is_still_pushing(const double *change, size_t cells);

/* Each row's second derivative, and for softmax the mean over the directions that matter. */
void hy_curvatures(const hy_convex_problem *problem, const double *scores, const double *slopes,
                   double *curvatures);

/* The Hessian of the weighted loss with respect to the parameters of the functions from `first` on.
 */
bool hy_loss_hessian(hy_run *run, const hy_convex_problem *problem, const double *scores,
                     const double *slopes, size_t first, double *hessian);

/* ---- preconditioner.c ---- */

/* An approximation to the objective's Hessian that is quick to solve with. A shared one is a single
 * function's worth, used for each. */
typedef enum { HY_DIAGONAL, HY_SHARED, HY_EXACT } hy_hessian_form;

typedef struct {
    const hy_convex_problem *problem;
    hy_hessian_form form;
    double *values; /* the diagonal, or a triangular factor */
} hy_preconditioner;

/* The fullest form that the problem's size allows. */
hy_hessian_form hy_fullest_form(const hy_convex_problem *problem);

/* What building a form now costs, in iterations. */
double hy_form_cost(const hy_convex_problem *problem, hy_hessian_form form, const double *slopes);

/* The loss's part of a form, which adds up over rows unless it is `sampled`. It starts zeroed. */
bool hy_measure_curvature(hy_run *run, const hy_convex_problem *problem, hy_hessian_form form,
                          const double *scores, const double *slopes, bool sampled, double *values);

/* Adds the penalty to the loss's part of a form, and makes it ready to solve with. False if
 * rounding has spoilt it. */
bool hy_factor_curvature(hy_run *run, const hy_convex_problem *problem,
                         hy_preconditioner *preconditioner);

/* Measures and factors a form. Falls back on the diagonal if rounding has spoilt the form asked
 * for. */
bool hy_build_preconditioner(hy_run *run, hy_arena *arena, const hy_convex_problem *problem,
                             hy_hessian_form form, const double *scores, const double *slopes,
                             hy_preconditioner *preconditioner);

/* Has L-BFGS choose its direction on top of the preconditioner, as hy_choose_direction does. */
double hy_precondition_direction(const hy_preconditioner *preconditioner, hy_lbfgs *aim);

/* ---- convex.c ---- */

/* Whether a direction along which the objective falls this fast leaves nothing worth another step
 * but this one. */
static inline bool hy_is_settled(const hy_convex_problem *problem, double fall, double objective) {
    return fall <= 2 * HY_MAX(problem->tolerance * problem->tolerance, 1e-24) * objective;
}

#endif

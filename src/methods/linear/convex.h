/* Minimising a smooth convex loss of linear scores plus a ridge penalty, for `logistic` and
 * `linear_svm`. Parameters are [function][1 + column]: the score at the centre, then the weights.
 */
#ifndef HY_METHODS_LINEAR_CONVEX_H
#define HY_METHODS_LINEAR_CONVEX_H

#include "linalg/matrix.h"

typedef enum { HY_LOGISTIC_LOSS, HY_SQUARED_HINGE_LOSS, HY_SOFTMAX_LOSS } hy_loss;

/* The objective is the weighted sum of losses + penalty |weights|^2 / 2. */
typedef struct {
    hy_design design;
    hy_loss loss;
    size_t functions;      /* 1, or for softmax the classes */
    const int32_t *labels; /* 0 or 1, or for softmax the class */
    const double *weights;
    double penalty, tolerance;
    bool intercept;
    size_t most_iterations;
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

/* ---- loss.c ---- */

/* The scores [row][function] of some parameters. */
bool hy_convex_scores(hy_run *run, const hy_convex_problem *problem, const double *parameters,
                      double *scores);

/* The weighted loss at scores + length * change, and its derivative with respect to length.
 * `slopes` receives the derivative with respect to each score. */
bool hy_measure_loss(hy_run *run, const hy_convex_problem *problem, const double *scores,
                     const double *change, double length, double *slopes, double *loss,
                     double *derivative);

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
    hy_hessian_form form;
    double *values; /* the diagonal, or a triangular factor */
} hy_preconditioner;

/* The fullest form that the problem's size allows. */
hy_hessian_form hy_fullest_form(const hy_convex_problem *problem);

/* What building a form now costs, in iterations. */
double hy_form_cost(const hy_convex_problem *problem, hy_hessian_form form, const double *slopes);

/* Falls back on the diagonal if rounding has spoilt the form asked for. */
bool hy_build_preconditioner(hy_run *run, hy_pool *pool, const hy_convex_problem *problem,
                             hy_hessian_form form, const double *scores, const double *slopes,
                             hy_preconditioner *preconditioner);
void hy_precondition(const hy_convex_problem *problem, const hy_preconditioner *preconditioner,
                     double *vector);

#endif

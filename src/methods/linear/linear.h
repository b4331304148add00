/* The parts of the `linear` method. */
#ifndef HY_METHODS_LINEAR_LINEAR_H
#define HY_METHODS_LINEAR_LINEAR_H

#include "decision/decision.h"
#include "estimator/loss_params.h"
#include "methods/linear/factor.h"
#include "validation/folds.h"

enum { HY_MEAN_OBJECTIVE, HY_SUM_OBJECTIVE };

typedef struct {
    double alpha, l1_ratio, tol, power;
    int64_t max_iter;
    int objective, loss;
    bool fit_intercept, positive, minimum_norm;
} hy_linear_params;

/* Whether it takes coordinate descent, as no closed form holds. */
static inline bool hy_needs_descent(const hy_linear_params *params) {
    return params->positive || (params->alpha > 0 && params->l1_ratio > 0);
}

enum { HY_QUARTILES = 5 };

typedef struct {
    hy_decision decision;
    hy_inference inference;
    double deviance, null_deviance;
    double duality_gap; /* of the lasso, for each unit of weight */
    double residual_degrees,
        dispersion;      /* of a generalised linear model; the second is Pearson's */
    double *residuals;   /* the least, the quartiles and the greatest */
    uint32_t *redundant; /* a flag for each feature */
} hy_linear_state;

/* The position of auto among the words of `loss`. */
enum { HY_AUTO_LINEAR_LOSS = HY_TWEEDIE_LOSS + 1 };

static inline hy_value_loss hy_linear_loss(const hy_linear_params *params, bool has_exposure) {
    return hy_named_loss(params->loss == HY_AUTO_LINEAR_LOSS ? HY_AUTO_LOSS : params->loss,
                         params->power, 0, has_exposure);
}

/* Allocates the parts of a zeroed state. */
bool hy_start_linear_state(hy_run *run, hy_fitted *self, const hy_data *data);

/* Fills a zeroed state. A `dispersion` of NaN is estimated, for the standard errors. */
bool hy_fit_least_squares(hy_run *run, hy_fitted *self, const hy_data *data, double dispersion);

/* The same for a loss with a log link. */
bool hy_fit_glm(hy_run *run, hy_fitted *self, const hy_data *data, hy_value_loss loss);

void hy_summarise_linear(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                         hy_report *report, json_t *object);

/* On the scale where the loss is half the weighted sum of squared residuals. */
static inline double hy_linear_penalty(const hy_linear_params *params, double total_weight) {
    return params->objective == HY_SUM_OBJECTIVE ? params->alpha : params->alpha * total_weight;
}

/* Whether a factor is the cheaper way, or else an iteration over the matrix itself. */
static inline bool hy_suits_factor(const hy_matrix *x) {
    return x->columns <= 500 || (x->columns <= 4000 && x->columns <= x->rows);
}

/* The rows' Gram matrix, or NULL with the run failed, naming any cell that is not a finite number.
 */
double *hy_checked_gram(hy_run *run, hy_arena *arena, const hy_table *table,
                        const hy_augmented *rows);

/* Each of these iterates from `coefficients`, and records how that ended. The lasso
 * works on a factor if there is one. Those on the rows need them centred at their exact means,
 * given as `means` for sparse rows. */
bool hy_solve_lasso(hy_run *run, const hy_linear_params *params, const hy_factor *factor,
                    const hy_augmented *rows, const double *means, double weight,
                    double *coefficients, hy_linear_state *state);
bool hy_solve_by_gradients(hy_run *run, const hy_linear_params *params, const hy_augmented *rows,
                           const double *means, const double *variances, double weight,
                           double *coefficients, hy_decision *decision);

bool hy_linear_held_out(hy_run *run, const hy_data *data, const hy_folds *folds,
                        const hy_shortcut *candidates, size_t count);

#endif

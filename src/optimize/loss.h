/* The table of losses, each with its derivatives with respect to a row's scores. They know no
 * model: a learner supplies the scores and takes the gradients. Boosting has them again on floats,
 * in simd/loss_lanes.h. */
#ifndef HY_OPTIMIZE_LOSS_H
#define HY_OPTIMIZE_LOSS_H

#include "simd/kernels.h"
#include <math.h>

/* ---- Losses of a predicted number ---- */

typedef struct {
    hy_loss_kind kind;
    double parameter; /* the quantile; or else the power of the mean that the variance grows as */
} hy_value_loss;

/* The prediction is then the exponential of a score. */
static inline bool hy_has_log_link(hy_loss_kind kind) {
    return kind >= HY_POISSON_LOSS && kind <= HY_TWEEDIE_LOSS;
}

/* The Tweedie deviance of one row, which is the squared error at power 0, Poisson's at 1 and
 * Gamma's at 2. NaN if the target cannot occur at that power. */
double hy_unit_deviance(double power, double target, double mean);

static inline double hy_pinball_loss(double quantile, double target, double predicted) {
    return (target - predicted) * (target > predicted ? quantile : quantile - 1);
}

/* ---- Losses of scores ---- */

enum { HY_LOSS_BLOCK = 128 };

typedef struct {
    const hy_kernels *kernels;
    size_t count, width;    /* of the rows, and of the scores in each */
    const int32_t *classes; /* 0 or 1 where there is one score */
    const double *weights;
    /* For the Tweedie loss, instead of classes: the targets, and the least loss that each can have.
     */
    const double *values, *floors;
    double power;
} hy_loss_rows;

typedef struct {
    /* Replaces each score by the derivative of its row's weighted loss, and returns the sum of
     * those losses. It takes at most HY_LOSS_BLOCK rows. */
    double (*gradients)(const hy_loss_rows *rows, double *scores);
    /* Writes the second derivative of each row's weighted loss. With several scores it is the mean
     * over the directions that change the loss. */
    void (*curvatures)(const hy_loss_rows *rows, const double *scores, const double *gradients,
                       double *curvatures);
} hy_loss;

/* The log loss of log odds, and of a score for each class; and max(0, 1 - margin)². */
extern const hy_loss hy_logistic_loss, hy_softmax_loss, hy_squared_hinge_loss;

/* Half the deviance of the exponential of a score, for a power from 1 to 2. */
extern const hy_loss hy_tweedie_loss;
double hy_tweedie_floor(double power, double target);

/* A class's probability, from the gradients of the softmax loss. */
static inline double hy_softmax_probability(const hy_loss_rows *rows, const double *gradients,
                                            size_t row, size_t k) {
    return fmax(gradients[row * rows->width + k] / rows->weights[row] +
                    ((size_t)rows->classes[row] == k),
                0);
}

#endif

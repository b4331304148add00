#include "optimize/loss.h"

double hy_unit_deviance(double power, double target, double mean) {
    if (power == 0)
        return (target - mean) * (target - mean);
    if (target < 0 || (target == 0 && power >= 2))
        return NAN;
    /* As with the log loss, a prediction that rules the target out costs much but not infinity. */
    mean = fmax(mean, 1e-15 * target);
    if (target == 0)
        return 2 * pow(mean, 2 - power) / (2 - power);
    if (power == 1)
        return 2 * (target * log(target / mean) - (target - mean));
    if (power == 2)
        return 2 * (target / mean - 1 - log(target / mean));
    return 2 * (pow(target, 2 - power) / ((1 - power) * (2 - power)) -
                target * pow(mean, 1 - power) / (1 - power) + pow(mean, 2 - power) / (2 - power));
}

static double logistic_gradients(const hy_loss_rows *rows, double *scores) {
    double loss = 0, tails[HY_LOSS_BLOCK];
    for (size_t i = 0; i < rows->count; i++)
        tails[i] = -fabs(scores[i]);
    rows->kernels->exponentials(tails, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        double sign = 2 * rows->classes[i] - 1, margin = sign * scores[i],
               weight = rows->weights[i];
        loss += weight * (log1p(tails[i]) + (margin < 0 ? -margin : 0));
        scores[i] = -sign * weight * (margin < 0 ? 1 : tails[i]) / (1 + tails[i]);
    }
    return loss;
}

static void logistic_curvatures(const hy_loss_rows *rows, const double *scores,
                                const double *gradients, double *curvatures) {
    for (size_t i = 0; i < rows->count; i++) {
        double tail = exp(-fabs(scores[i]));
        curvatures[i] = rows->weights[i] * (tail / ((1 + tail) * (1 + tail)));
    }
}

const hy_loss hy_logistic_loss = {logistic_gradients, logistic_curvatures};

static double softmax_gradients(const hy_loss_rows *rows, double *scores) {
    size_t classes = rows->width;
    double loss = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double *row = scores + i * classes, top = row[0];
        for (size_t k = 1; k < classes; k++)
            top = row[k] > top ? row[k] : top;
        for (size_t k = 0; k < classes; k++)
            row[k] -= top;
        loss -= rows->weights[i] * row[rows->classes[i]];
    }
    rows->kernels->exponentials(scores, rows->count * classes);
    for (size_t i = 0; i < rows->count; i++) {
        double *row = scores + i * classes, own = row[rows->classes[i]], others = 0;
        row[rows->classes[i]] = 0;
        for (size_t k = 0; k < classes; k++)
            others += row[k];
        loss += rows->weights[i] * (own == 1 ? log1p(others) : log(own + others));
        row[rows->classes[i]] = -others;
        double scale = rows->weights[i] / (own + others);
        for (size_t k = 0; k < classes; k++)
            row[k] *= scale;
    }
    return loss;
}

static void softmax_curvatures(const hy_loss_rows *rows, const double *scores,
                               const double *gradients, double *curvatures) {
    for (size_t i = 0; i < rows->count; i++) {
        double curvature = 0;
        for (size_t k = 0; k < rows->width; k++) {
            double p = hy_softmax_probability(rows, gradients, i, k);
            curvature += p * (1 - p) / (double)(rows->width - 1);
        }
        curvatures[i] = rows->weights[i] * curvature;
    }
}

const hy_loss hy_softmax_loss = {softmax_gradients, softmax_curvatures};

static double squared_hinge_gradients(const hy_loss_rows *rows, double *scores) {
    double loss = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double sign = 2 * rows->classes[i] - 1, margin = sign * scores[i],
               shortfall = margin < 1 ? 1 - margin : 0;
        loss += rows->weights[i] * shortfall * shortfall;
        scores[i] = -2 * sign * rows->weights[i] * shortfall;
    }
    return loss;
}

static void squared_hinge_curvatures(const hy_loss_rows *rows, const double *scores,
                                     const double *gradients, double *curvatures) {
    for (size_t i = 0; i < rows->count; i++)
        curvatures[i] = gradients[i] != 0 ? 2 * rows->weights[i] : 0;
}

const hy_loss hy_squared_hinge_loss = {squared_hinge_gradients, squared_hinge_curvatures};

double hy_tweedie_floor(double power, double target) {
    return target == 0  ? 0
           : power == 1 ? target - target * log(target)
           : power == 2 ? 1 + log(target)
                        : -pow(target, 2 - power) / ((1 - power) * (2 - power));
}

/* The mean to the power 2 - p, and the target times the mean to the power 1 - p. */
static void tweedie_terms(const hy_loss_rows *rows, const double *scores, size_t first,
                          size_t count, double *expected, double *observed) {
    enum { FURTHEST = 300 };
    for (size_t i = 0; i < count; i++) {
        double score = scores[first + i], bounded = score < -FURTHEST  ? -FURTHEST
                                                    : score > FURTHEST ? FURTHEST
                                                                       : score;
        expected[i] = rows->power == 2 ? 1 : (2 - rows->power) * bounded;
        observed[i] = rows->power == 1 ? 1 : (1 - rows->power) * bounded;
    }
    rows->kernels->exponentials(expected, rows->power == 2 ? 0 : count);
    rows->kernels->exponentials(observed, rows->power == 1 ? 0 : count);
    for (size_t i = 0; i < count; i++)
        observed[i] *= rows->values[first + i];
}

static double tweedie_gradients(const hy_loss_rows *rows, double *scores) {
    double loss = 0, expected[HY_LOSS_BLOCK], observed[HY_LOSS_BLOCK], power = rows->power;
    tweedie_terms(rows, scores, 0, rows->count, expected, observed);
    for (size_t i = 0; i < rows->count; i++) {
        double own = power == 1   ? expected[i] - observed[i] * scores[i]
                     : power == 2 ? observed[i] + scores[i]
                                  : expected[i] / (2 - power) - observed[i] / (1 - power);
        loss += rows->weights[i] * (own - rows->floors[i]);
        scores[i] = rows->weights[i] * (expected[i] - observed[i]);
    }
    return loss;
}

static void tweedie_curvatures(const hy_loss_rows *rows, const double *scores,
                               const double *gradients, double *curvatures) {
    double expected[HY_LOSS_BLOCK], observed[HY_LOSS_BLOCK];
    for (size_t first = 0; first < rows->count; first += HY_LOSS_BLOCK) {
        size_t count = rows->count - first < HY_LOSS_BLOCK ? rows->count - first : HY_LOSS_BLOCK;
        tweedie_terms(rows, scores, first, count, expected, observed);
        for (size_t i = 0; i < count; i++)
            curvatures[first + i] = rows->weights[first + i] * ((2 - rows->power) * expected[i] +
                                                                (rows->power - 1) * observed[i]);
    }
}

const hy_loss hy_tweedie_loss = {tweedie_gradients, tweedie_curvatures};

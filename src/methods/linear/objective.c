/* A linear model's objective and its derivatives with respect to the parameters, from those of a
 * loss (optimize/loss.h) with respect to the scores. */
#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "methods/linear/convex.h"

bool hy_convex_scores(hy_run *run, const hy_convex_problem *problem, const double *parameters,
                      double *scores) {
    size_t functions = problem->functions, stride = problem->design.x.columns + 1;
    HY_TRY(hy_apply_weights(run, &problem->design, parameters + 1, stride, functions, scores));
    for (size_t i = 0; i < problem->design.count; i++)
        for (size_t f = 0; f < functions; f++)
            scores[i * functions + f] += parameters[f * stride];
    return true;
}

typedef struct {
    const hy_convex_problem *problem;
    const double *scores, *change;
    double length, *slopes;
    size_t chunks;
    double *losses, *derivatives; /* of each chunk */
} measuring;

static hy_loss_rows rows_of(const hy_convex_problem *problem, size_t begin, size_t end) {
    return (hy_loss_rows){.kernels = problem->design.kernels,
                          .count = end - begin,
                          .width = problem->functions,
                          .classes = problem->labels ? problem->labels + begin : NULL,
                          .weights = problem->weights + begin,
                          .values = problem->values ? problem->values + begin : NULL,
                          .floors = problem->values ? problem->floors + begin : NULL,
                          .power = problem->power};
}

static bool measure_chunk(hy_run *run, void *job, size_t chunk, size_t worker) {
    measuring *m = job;
    const hy_convex_problem *problem = m->problem;
    size_t count = problem->design.count, functions = problem->functions,
           last = count * (chunk + 1) / m->chunks;
    double loss = 0, derivative = 0;
    for (size_t begin = count * chunk / m->chunks; begin < last; begin += HY_LOSS_BLOCK) {
        size_t end = HY_MIN(begin + HY_LOSS_BLOCK, last), first = begin * functions,
               cells = (end - begin) * functions;
        memcpy(m->slopes + first, m->scores + first, cells * sizeof(double));
        problem->design.kernels->add_scaled(m->slopes + first, m->change + first, m->length, cells);
        hy_loss_rows rows = rows_of(problem, begin, end);
        loss += problem->loss->gradients(&rows, m->slopes + first);
        derivative += problem->design.kernels->dot(m->slopes + first, m->change + first, cells);
    }
    m->losses[chunk] = loss;
    m->derivatives[chunk] = derivative;
    return true;
}

bool hy_measure_loss(hy_run *run, const hy_convex_problem *problem, const double *scores,
                     const double *change, double length, double *slopes, double *loss,
                     double *derivative) {
    HY_SCRATCH(scratch);
    size_t chunks = hy_chunk_count(problem->design.count, 2048);
    measuring m = {.problem = problem,
                   .scores = scores,
                   .change = change,
                   .length = length,
                   .slopes = slopes,
                   .chunks = chunks,
                   .losses = HY_NEW(run, &scratch, double, 2 * chunks)};
    HY_TRY(m.losses);
    m.derivatives = m.losses + chunks;
    *loss = *derivative = 0;
    HY_TRY(hy_parallel(run, NULL, m.chunks, measure_chunk, &m));
    for (size_t chunk = 0; chunk < m.chunks; chunk++) {
        *loss += m.losses[chunk];
        *derivative += m.derivatives[chunk];
    }
    return true;
}

bool hy_loss_gradient(hy_run *run, const hy_convex_problem *problem, const double *slopes,
                      double *gradient) {
    size_t width = problem->design.x.columns + 1, functions = problem->functions;
    HY_TRY(hy_sum_rows(run, &problem->design, slopes, functions, gradient + 1, width));
    for (size_t f = 0; f < functions; f++) {
        double sum = 0;
        for (size_t i = 0; problem->intercept && i < problem->design.count; i++)
            sum += slopes[i * functions + f];
        gradient[f * width] = sum;
    }
    return true;
}

void hy_add_penalty_gradient(const hy_convex_problem *problem, const double *parameters,
                             double *gradient) {
    size_t width = problem->design.x.columns + 1;
    for (size_t first = 0; first < problem->functions * width; first += width)
        problem->design.kernels->add_scaled(gradient + first + 1, parameters + first + 1,
                                            problem->penalty, width - 1);
}

double hy_penalised_dot(const hy_convex_problem *problem, const double *a, const double *b) {
    size_t width = problem->design.x.columns + 1;
    double sum = 0;
    for (size_t first = 0; first < problem->functions * width; first += width)
        sum += problem->design.kernels->dot(a + first + 1, b + first + 1, width - 1);
    return problem->penalty * sum;
}

bool hy_is_separated(const hy_convex_problem *problem, const double *scores) {
    size_t functions = problem->functions;
    HY_TRY(problem->labels);
    for (size_t i = 0; i < problem->design.count; i++, scores += functions) {
        size_t label = (size_t)problem->labels[i];
        HY_TRY(functions > 1 || (label ? scores[0] > 0 : scores[0] < 0));
        for (size_t k = 0; functions > 1 && k < functions; k++)
            HY_TRY(k == label || scores[k] < scores[label]);
    }
    return true;
}

bool hy_is_still_pushing(const double *change, size_t cells) {
    double max = 0;
    for (size_t at = 0; at < cells; at++)
        max = fmax(max, fabs(change[at]));
    return max > 0.3;
}

void hy_curvatures(const hy_convex_problem *problem, const double *scores, const double *slopes,
                   double *curvatures) {
    hy_loss_rows rows = rows_of(problem, 0, problem->design.count);
    problem->loss->curvatures(&rows, scores, slopes, curvatures);
}

/* Adds `sign` times a Gram matrix to the block for functions k and l, where both are in the
 * Hessian. */
static void add_block(const hy_convex_problem *problem, const double *gram, double sign, size_t k,
                      size_t l, size_t first, double *hessian) {
    size_t width = problem->design.x.columns + 1, size = (problem->functions - first) * width;
    for (size_t i = 0; k >= first && l >= first && i < width; i++)
        problem->design.kernels->add_scaled(hessian + ((k - first) * width + i) * size +
                                                (l - first) * width,
                                            gram + i * width, sign, width);
}

bool hy_loss_hessian(hy_run *run, const hy_convex_problem *problem, const double *scores,
                     const double *slopes, size_t first, double *hessian) {
    HY_SCRATCH(scratch);
    size_t width = problem->design.x.columns + 1, size = (problem->functions - first) * width,
           count = problem->design.count;
    double *curvatures = HY_NEW(run, &scratch, double, count);
    hy_augmented rows = {problem->design, curvatures};
    HY_TRY(curvatures);
    if (problem->functions == 1 || !problem->labels) {
        hy_curvatures(problem, scores, slopes, curvatures);
        return hy_gram(run, &rows, hessian);
    }
    /* Each pair of classes pulls apart with the product of their probabilities. */
    double *gram = HY_NEW(run, &scratch, double, width *width);
    hy_loss_rows all = rows_of(problem, 0, count);
    memset(hessian, 0, size * size * sizeof *hessian);
    for (size_t k = 0; k < problem->functions; k++) {
        for (size_t l = 0; l < k; l++) {
            for (size_t i = 0; i < count; i++)
                curvatures[i] = problem->weights[i] * hy_softmax_probability(&all, slopes, i, k) *
                                hy_softmax_probability(&all, slopes, i, l);
            HY_TRY(gram && hy_gram(run, &rows, gram));
            add_block(problem, gram, 1, k, k, first, hessian);
            add_block(problem, gram, 1, l, l, first, hessian);
            add_block(problem, gram, -1, k, l, first, hessian);
            add_block(problem, gram, -1, l, k, first, hessian);
        }
    }
    return true;
}

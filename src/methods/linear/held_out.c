/* Out-of-sample predictions of least squares and ridge without refitting. For folds, each one's
 * Gram matrix is subtracted from the whole. For single rows, the residual is divided by one less
 * the leverage (the PRESS identity). A fold for which either would lose accuracy is left to be
 * refitted. */
#include <string.h>

#include "core/parallel.h"
#include "linalg/eigen.h"
#include "linalg/lapack.h"
#include "linalg/row_space.h"
#include "methods/linear/linear.h"
#include "table/numbers.h"

typedef struct {
    const hy_table *table;
    const hy_folds *folds;
    hy_augmented rows;
    size_t width;
    double *whole, *grams; /* of all rows, and of each fold */
    const hy_shortcut *candidates;
    size_t count;
    hy_factor factor;
    double *singular_values, *basis, *targets; /* the basis is [column][padded]; X'y in it */
} shortcut;

static hy_factor_plan plan_for(const hy_linear_params *params, double weight) {
    return (hy_factor_plan){params->fit_intercept, hy_linear_penalty(params, weight)};
}

static bool sum_fold(hy_run *run, void *job, size_t fold, size_t worker) {
    HY_SCRATCH(scratch);
    const shortcut *s = job;
    hy_augmented rows = s->rows;
    rows.design.rows = s->folds->rows + s->folds->starts[fold];
    rows.design.count = hy_fold_size(s->folds, fold);
    double *targets = HY_NEW(run, &scratch, double, rows.design.count),
           *weights = HY_NEW(run, &scratch, double, rows.design.count);
    HY_TRY(targets && weights);
    for (size_t i = 0; i < rows.design.count; i++) {
        targets[i] = rows.targets[rows.design.rows[i]];
        weights[i] = rows.weights ? rows.weights[rows.design.rows[i]] : 1;
    }
    rows.targets = targets;
    rows.weights = rows.weights ? weights : NULL;
    return hy_gram(run, &rows, s->grams + fold * s->width * s->width);
}

static bool predict_fold(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const shortcut *s = job;
    const hy_shortcut *candidate = &s->candidates[task / s->folds->count];
    size_t fold = task % s->folds->count, cells = s->width * s->width;
    double *gram = HY_COPY(run, &scratch, double, s->whole, cells),
           *coefficients = HY_NEW(run, &scratch, double, s->width);
    HY_TRY(gram && coefficients);
    hy_design design = s->rows.design;
    design.kernels->add_scaled(gram, s->grams + fold * cells, -1, cells);
    hy_factor factor;
    hy_factor_plan plan = plan_for(candidate->params, gram[0]);
    if (gram[0] < 1e-6 * s->whole[0] ||
        !hy_factor_gram(run, &scratch, gram, s->whole, design.x.columns, plan,
                        plan.penalty == 0 ? s->factor.left_out : NULL, &factor))
        return hy_ok(run);
    double base = hy_solve_factor(&factor, coefficients),
           *outputs = candidate->outputs + s->folds->starts[fold];
    design.rows = s->folds->rows + s->folds->starts[fold];
    design.count = hy_fold_size(s->folds, fold);
    HY_TRY(hy_apply_weights(run, &design, coefficients, 0, 1, outputs));
    for (size_t i = 0; i < design.count; i++)
        outputs[i] = outputs[i] + base + s->rows.target_centre;
    candidate->done[fold] = true;
    return true;
}

static bool by_folds(hy_run *run, hy_arena *arena, shortcut *s) {
    size_t cells = s->width * s->width;
    s->grams = hy_allocate(run, arena, s->folds->count, cells * sizeof(double));
    s->whole = HY_NEW(run, arena, double, cells);
    HY_TRY(hy_parallel_nested(run, "cross-validating linear", s->folds->count, sum_fold, s));
    for (size_t fold = 0; fold < s->folds->per_repeat; fold++)
        s->rows.design.kernels->add_scaled(s->whole, s->grams + fold * cells, 1, cells);
    bool finite = true, unpenalised = false;
    for (size_t j = 0; j < s->width; j++)
        finite &= isfinite(s->whole[j * s->width + j]) != 0;
    if (!finite)
        return hy_check_complete(run, s->table);
    for (size_t i = 0; i < s->count; i++)
        unpenalised |= ((const hy_linear_params *)s->candidates[i].params)->alpha == 0;
    /* A column that is redundant in the whole is so in every fold. */
    hy_factor_plan plan = {((const hy_linear_params *)s->candidates->params)->fit_intercept};
    HY_TRY(!unpenalised || hy_factor_rows(run, arena, &s->rows, s->whole, plan, &s->factor));
    return hy_parallel(run, NULL, s->count * s->folds->count, predict_fold, s);
}

enum { ROWS_AT_ONCE = 32, ROWS_IN_A_TASK = 128 * ROWS_AT_ONCE };

/* For one penalty: the factors by which a row's squared coordinates give its leverage, and its
 * coordinates its fitted value. */
static void set_factors(const shortcut *s, double penalty, double *leverages, double *fits) {
    for (size_t j = 0; j < s->factor.columns; j++) {
        leverages[j] = 1 / (s->singular_values[j] * s->singular_values[j] + penalty);
        fits[j] = leverages[j] * s->targets[j];
    }
}

static bool leave_rows_out(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const shortcut *s = job;
    const hy_design *design = &s->rows.design;
    const hy_factor *factor = &s->factor;
    size_t columns = factor->columns, padded = hy_round_up(columns, 4),
           end = HY_MIN((task + 1) * ROWS_IN_A_TASK, s->folds->count);
    double *block = HY_NEW(run, &scratch, double, ROWS_AT_ONCE *padded),
           *turned = HY_NEW(run, &scratch, double, ROWS_AT_ONCE *padded);
    double *factors = HY_NEW(run, &scratch, double, 2 * s->count * padded),
           *penalties = HY_NEW(run, &scratch, double, s->count);
    double *squares = HY_NEW(run, &scratch, double, padded);
    HY_TRY(block && turned && factors && penalties && squares);
    for (size_t begin = task * ROWS_IN_A_TASK; begin < end; begin += ROWS_AT_ONCE) {
        size_t count = HY_MIN(ROWS_AT_ONCE, end - begin);
        for (size_t i = 0; i < count; i++) {
            hy_load_row(design, s->folds->rows[begin + i], 1, block + i * padded);
            design->kernels->add_scaled(block + i * padded, factor->offsets, -1, columns);
        }
        design->kernels->multiply(&(hy_product){.a = block,
                                                .a_row = padded,
                                                .a_step = 1,
                                                .b = s->basis,
                                                .b_step = padded,
                                                .c = turned,
                                                .c_row = padded,
                                                .rows = count,
                                                .columns = padded,
                                                .depth = columns});
        for (size_t i = 0; i < count; i++) {
            size_t row = s->folds->rows[begin + i];
            const double *z = turned + i * padded;
            double weight = s->rows.weights ? s->rows.weights[row] : 1;
            double target = s->rows.targets[row] - s->rows.target_centre - factor->offsets[columns];
            for (size_t j = 0; j < padded; j++)
                squares[j] = z[j] * z[j];
            for (size_t c = 0; c < s->count; c++) {
                hy_factor_plan plan = plan_for(s->candidates[c].params, factor->weight - weight);
                double *leverages = factors + 2 * c * padded, *fits = leverages + padded;
                if (plan.penalty != penalties[c] || leverages[0] == 0)
                    set_factors(s, penalties[c] = plan.penalty, leverages, fits);
                double rest = 1 - weight * (plan.intercept / factor->weight +
                                            design->kernels->dot(squares, leverages, padded));
                s->candidates[c].outputs[begin + i] =
                    s->rows.targets[row] - (target - design->kernels->dot(z, fits, padded)) / rest;
                s->candidates[c].done[begin + i] = rest > 1e-6;
            }
        }
    }
    return true;
}

/* The eigenpairs of R'R are far quicker to find than Jacobi's singular vectors, and as good where
 * the least of them, with the penalty, is not lost beside the greatest. False otherwise. */
static bool find_by_squaring(hy_run *run, const shortcut *s, double *vectors) {
    HY_SCRATCH(scratch);
    size_t n = s->factor.columns;
    double *square = HY_NEW(run, &scratch, double, n *n),
           *basis = hy_new_basis(run, &scratch, n, n), penalty = INFINITY;
    HY_TRY(square && basis);
    for (const double *row = s->factor.r; row < s->factor.r + n * (n + 1); row += n + 1)
        for (size_t i = 0; i < n; i++)
            s->rows.design.kernels->add_scaled(square + i * n, row, row[i],
                                               row[i] != 0 ? i + 1 : 0);
    for (size_t c = 0; c < s->count; c++)
        penalty = fmin(penalty, plan_for(s->candidates[c].params, s->factor.weight / 2).penalty);
    HY_TRY(hy_dense_eigenpairs(run, square, n, n, s->singular_values, basis) &&
           s->singular_values[n - 1] + penalty > 1e-5 * s->singular_values[0]);
    for (size_t k = 0; k < n; k++) {
        s->singular_values[k] = sqrt(fmax(s->singular_values[k], 0));
        memcpy(vectors + k * n, basis + k * hy_basis_stride(n), n * sizeof *vectors);
    }
    return true;
}

/* All candidates are penalised, or none is. The singular vectors serve every penalty at once. */
static bool by_leverage(hy_run *run, hy_arena *arena, shortcut *s) {
    const hy_linear_params *params = s->candidates->params;
    size_t columns = s->width - 2, size = columns + 1, padded = hy_round_up(columns, 4);
    const double *gram = hy_checked_gram(run, arena, s->table, &s->rows);
    double *vectors = hy_allocate(run, arena, columns, columns * sizeof *vectors),
           *products = HY_NEW(run, arena, double, columns);
    s->basis = hy_allocate(run, arena, columns, padded * sizeof(double));
    s->singular_values = HY_NEW(run, arena, double, columns);
    s->targets = HY_NEW(run, arena, double, columns);
    HY_TRY(hy_ok(run) &&
           hy_factor_rows(run, arena, &s->rows, gram,
                          (hy_factor_plan){params->fit_intercept, 0, params->alpha > 0},
                          &s->factor));
    const double *r = s->factor.r;
    if (params->alpha == 0) {
        /* Without a penalty the inverse factor is a basis in which every singular value is 1. */
        for (size_t j = 0; j < columns; j++) {
            memcpy(s->basis + j * padded, r + j * size, columns * sizeof *r);
            s->singular_values[j] = 1;
            s->targets[j] = r[j * size + columns];
        }
        hy_invert_triangular(s->basis, columns, padded);
    } else {
        if (!find_by_squaring(run, s, vectors) &&
            !hy_singular_vectors(run, r, columns, size, s->singular_values, vectors))
            return hy_ok(run);
        for (size_t i = 0; i < columns; i++)
            s->rows.design.kernels->add_scaled(products, r + i * size, r[i * size + columns],
                                               columns);
        for (size_t k = 0; k < columns; k++) {
            s->targets[k] = s->rows.design.kernels->dot(vectors + k * columns, products, columns);
            for (size_t j = 0; j < columns; j++)
                s->basis[j * padded + k] = vectors[k * columns + j];
        }
    }
    for (size_t j = 0; j < columns; j++)
        if (s->factor.left_out[j])
            memset(s->basis + j * padded, 0, padded * sizeof *r);
    return hy_parallel(run, "cross-validating linear", hy_blocks(s->folds->count, ROWS_IN_A_TASK),
                       leave_rows_out, s);
}

static bool share_work(const hy_linear_params *a, const hy_linear_params *b) {
    return hy_linear_loss(b, false).kind == HY_SQUARED_LOSS &&
           a->fit_intercept == b->fit_intercept && (a->alpha > 0) == (b->alpha > 0) &&
           !hy_needs_descent(b);
}

/* Ridge depends only on the rows' dot products, so a wide table can be swapped for a square one.
 * The intercept lets those be about any point. */
static bool narrow_for_ridge(hy_run *run, hy_arena *arena, const hy_data *data,
                             const hy_shortcut *candidates, size_t count, hy_matrix *x) {
    bool suits = hy_suits_row_space(&(hy_design){.x = *x, .count = x->rows});
    for (size_t i = 0; i < count; i++) {
        const hy_linear_params *params = candidates[i].params;
        suits &= params->alpha > 0 && share_work(candidates->params, params);
    }
    hy_augmented rows;
    hy_row_space space = {0};
    HY_TRY(!suits || !count ||
           (hy_check_complete(run, data->x) &&
            hy_centred_rows(run, arena, x, data->values, data->weights,
                            ((const hy_linear_params *)candidates->params)->fit_intercept, &rows) &&
            hy_find_row_space(run, arena, &rows.design, &space)));
    *x = space.faithful ? space.rows : *x;
    return true;
}

bool hy_linear_held_out(hy_run *run, const hy_data *data, const hy_folds *folds,
                        const hy_shortcut *candidates, size_t count) {
    enum { MAX_GRAM_CELLS = 1 << 26 };
    HY_SCRATCH(scratch);
    hy_matrix x;
    HY_TRY(hy_matrix_of(run, &scratch, data->x, false, &x) &&
           narrow_for_ridge(run, &scratch, data, candidates, count, &x));
    size_t width = x.columns + 2;
    bool single_rows = folds->count == folds->starts[folds->count];
    if (!hy_suits_factor(&x) || folds->per_repeat == 1 || folds->policy.kind == HY_FORWARD ||
        (!single_rows && folds->count * width * width > MAX_GRAM_CELLS))
        return true;
    for (size_t first = 0, end; first < count; first = HY_MAX(end, first + 1)) {
        HY_SCRATCH(own);
        const hy_linear_params *params = candidates[first].params;
        for (end = first; end < count && share_work(params, candidates[end].params);)
            end++;
        shortcut s = {.table = data->x,
                      .folds = folds,
                      .width = width,
                      .candidates = candidates + first,
                      .count = end - first};
        HY_TRY(!s.count || (hy_centred_rows(run, &own, &x, data->values, data->weights,
                                            params->fit_intercept, &s.rows) &&
                            (single_rows ? by_leverage : by_folds)(run, &own, &s)));
    }
    return true;
}

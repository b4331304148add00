#include "geometry/kernel.h"

#include <math.h>
#include <string.h>

#include "core/parallel.h"

const char *const hy_kernel_names[HY_N_KERNELS] = {"linear",  "poly",   "rbf",
                                                   "sigmoid", "cosine", "precomputed"};

enum { ROWS_AT_ONCE = 32, POINTS_AT_ONCE = 8 * HY_PANEL };

double *hy_settle_kernel(hy_run *run, hy_arena *arena, const hy_matrix *x, const double *weights,
                         hy_kernel *kernel) {
    HY_SCRATCH(scratch);
    double *means = HY_NEW(run, arena, double, x->columns),
           *variances = HY_NEW(run, &scratch, double, x->columns);
    hy_design all = hy_design_of(*x, NULL);
    if (!means || !variances || !hy_column_moments(run, &all, weights, means, variances))
        return NULL;
    double grand_mean = 0, spread = 0;
    for (size_t j = 0; j < x->columns; j++)
        grand_mean += means[j] / (double)x->columns;
    for (size_t j = 0; j < x->columns; j++)
        spread +=
            variances[j] + (kernel->gamma == HY_GAMMA_SCALE ? pow(means[j] - grand_mean, 2) : 0);
    if (!(spread < 1e200)) {
        hy_set_error(run, HY_BAD_DATA, "the values are too large for a kernel; scale them");
        return NULL;
    }
    if (kernel->gamma < 0)
        kernel->gamma = kernel->gamma == HY_GAMMA_AUTO ? 1 / (double)x->columns
                        : spread > 1e-100              ? 1 / spread
                                                       : 1;
    if (x->starts || (kernel->kernel != HY_LINEAR_KERNEL && kernel->kernel != HY_RBF_KERNEL))
        memset(means, 0, x->columns * sizeof *means);
    return means;
}

bool hy_check_kernel_matrix(hy_run *run, const hy_matrix *x, size_t rows) {
    HY_REQUIRE(!x->starts, run, HY_BAD_DATA, "precomputed kernel values must be dense");
    HY_REQUIRE(
        x->columns == rows, run, HY_BAD_DATA,
        "precomputed kernel values must be square, and these have %zu row%s and %zu column%s", rows,
        hy_plural(rows), x->columns, hy_plural(x->columns));
    return true;
}

static double sparse_norm(const hy_design *design, size_t position) {
    const hy_matrix *x = &design->x;
    size_t row = hy_design_row(design, position);
    double norm = 0;
    for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++)
        norm += x->values[k] * x->values[k];
    return norm;
}

bool hy_pack(hy_run *run, hy_arena *arena, const hy_design *points, hy_packed *packed) {
    HY_SCRATCH(scratch);
    size_t columns = points->x.columns, padded = hy_round_up(points->count, HY_PANEL);
    *packed = (hy_packed){points->count, padded, points->kernels->panel,
                          .norms = HY_NEW(run, arena, double, padded)};
    HY_TRY(packed->norms);
    if (points->x.starts) {
        for (size_t i = 0; i < points->count; i++)
            packed->norms[i] = sparse_norm(points, i);
        return hy_transpose(run, arena, points, &packed->columns);
    }
    size_t panel = packed->panel;
    double *rows = hy_allocate_unset(run, &scratch, 4, columns * sizeof *rows);
    HY_TRY(rows && (packed->panels = hy_allocate(run, arena, hy_round_up(padded, panel),
                                                 columns * sizeof *rows)));
    const double *lines[4] = {rows, rows + columns, rows + 2 * columns, rows + 3 * columns};
    for (size_t first = 0; first < points->count; first += 4) {
        size_t count = HY_MIN(4, points->count - first);
        for (size_t i = 0; i < count; i++) {
            hy_load_row(points, first + i, 1, rows + i * columns);
            packed->norms[first + i] = points->kernels->dot(lines[i], lines[i], columns);
        }
        points->kernels->turn_lines(
            lines, count, columns, packed->panels + first / panel * panel * columns + first % panel,
            panel);
    }
    return true;
}

typedef struct {
    const hy_kernel *kernel;
    const hy_design *rows;
    const hy_packed *packed;
    double *const *out;
    size_t first, count; /* of the rows that are loaded */
    const double *loaded;
    double norms[ROWS_AT_ONCE];
} evaluating;

static void finish(const evaluating *e, const double *products, double norm, size_t first,
                   size_t count, double *out) {
    const hy_kernel *kernel = e->kernel;
    if (kernel->kernel == HY_RBF_KERNEL) {
        e->rows->kernels->gaussians(out + first, products, e->packed->norms + first, norm,
                                    kernel->gamma, count);
        return;
    }
    for (size_t j = 0; j < count; j++) {
        double value = products[j];
        if (kernel->kernel == HY_POLY_KERNEL) {
            double base = kernel->gamma * value + kernel->coef0;
            value = 1;
            for (int64_t power = 0; power < kernel->degree; power++)
                value *= base;
        } else if (kernel->kernel == HY_SIGMOID_KERNEL) {
            value = tanh(kernel->gamma * value + kernel->coef0);
        } else if (kernel->kernel == HY_COSINE_KERNEL && value != 0) {
            value /= sqrt(norm) * sqrt(e->packed->norms[first + j]);
        }
        out[first + j] = value;
    }
}

static bool evaluate_dense(hy_run *run, void *job, size_t task, size_t worker) {
    const evaluating *e = job;
    size_t columns = e->rows->x.columns, first = task * POINTS_AT_ONCE;
    size_t count = HY_MIN(POINTS_AT_ONCE, e->packed->padded - first), panel = e->packed->panel;
    _Alignas(64) double products[ROWS_AT_ONCE][POINTS_AT_ONCE];
    for (size_t j = 0; j < count; j += panel)
        e->rows->kernels->multiply(&(hy_product){.a = e->loaded,
                                                 .a_row = columns,
                                                 .a_step = 1,
                                                 .b = e->packed->panels + (first + j) * columns,
                                                 .b_step = panel,
                                                 .c = &products[0][j],
                                                 .c_row = POINTS_AT_ONCE,
                                                 .rows = e->count,
                                                 .columns = HY_MIN(panel, count - j),
                                                 .depth = columns});
    for (size_t i = 0; i < e->count; i++)
        finish(e, products[i], e->norms[i], first, count, e->out[e->first + i]);
    return true;
}

static bool evaluate_sparse(hy_run *run, void *job, size_t position, size_t worker) {
    HY_SCRATCH(scratch);
    const evaluating *e = job;
    const hy_matrix *x = &e->rows->x, *columns = &e->packed->columns;
    size_t row = hy_design_row(e->rows, position);
    double *products = HY_NEW(run, &scratch, double, e->packed->padded);
    HY_TRY(products);
    for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++)
        for (int64_t at = columns->starts[x->indices[k]]; at < columns->starts[x->indices[k] + 1];
             at++)
            products[columns->indices[at]] += x->values[k] * columns->values[at];
    finish(e, products, sparse_norm(e->rows, position), 0, e->packed->padded, e->out[position]);
    return true;
}

bool hy_kernel_rows(hy_run *run, const hy_kernel *kernel, const hy_design *rows,
                    const hy_packed *packed, double *const *out) {
    HY_SCRATCH(scratch);
    evaluating e = {kernel, rows, packed, out};
    size_t columns = rows->x.columns;
    if (rows->x.starts)
        return hy_parallel(run, NULL, rows->count, evaluate_sparse, &e);
    double *loaded = hy_allocate_unset(run, &scratch, HY_MIN(ROWS_AT_ONCE, rows->count),
                                       columns * sizeof *loaded);
    HY_TRY(e.loaded = loaded);
    for (; e.first < rows->count; e.first += ROWS_AT_ONCE) {
        e.count = HY_MIN(ROWS_AT_ONCE, rows->count - e.first);
        for (size_t i = 0; i < e.count; i++) {
            hy_load_row(rows, e.first + i, 1, loaded + i * columns);
            e.norms[i] = rows->kernels->dot(loaded + i * columns, loaded + i * columns, columns);
        }
        HY_TRY(
            hy_parallel(run, NULL, hy_blocks(packed->padded, POINTS_AT_ONCE), evaluate_dense, &e));
    }
    return true;
}

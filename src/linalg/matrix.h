/* Matrices of rows, dense or sparse, and the passes over them that linear methods are made of.
 * Every pass adds up fixed blocks in a fixed order, so it does not depend on the thread count. */
#ifndef HY_LINALG_MATRIX_H
#define HY_LINALG_MATRIX_H

#include "core/arena.h"
#include "simd/kernels.h"

/* Dense, with row i at values + i * stride; or with `starts`, in compressed rows. */
typedef struct {
    size_t rows, columns;
    const double *values;
    size_t stride;
    const int64_t *starts;
    const int32_t *indices;
} hy_matrix;

static inline const double *hy_row(const hy_matrix *x, size_t row) {
    return x->values + row * x->stride;
}

static inline size_t hy_stored_cells(const hy_matrix *x) {
    return x->starts ? (size_t)(x->starts[x->rows] - x->starts[0]) : x->rows * x->columns;
}

static inline hy_matrix hy_row_range(const hy_matrix *x, size_t first, size_t count) {
    return (hy_matrix){.rows = count,
                       .columns = x->columns,
                       .values = x->starts ? x->values : hy_row(x, first),
                       .stride = x->stride,
                       .starts = x->starts ? x->starts + first : NULL,
                       .indices = x->indices};
}

static inline size_t hy_round_up(size_t count, size_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

/* Some rows of a matrix, less a centre. Arrays that go with one are indexed by position in it. */
typedef struct {
    const hy_kernels *kernels;
    hy_matrix x;
    const uint32_t *rows; /* NULL for the first `count` */
    size_t count;
    const double *centre; /* all zero for a sparse matrix */
} hy_design;

static inline size_t hy_design_row(const hy_design *design, size_t position) {
    return design->rows ? design->rows[position] : position;
}

static inline hy_design hy_design_of(hy_matrix x, const double *centre) {
    return (hy_design){
        .kernels = hy_best_kernels(), .x = x, .rows = NULL, .count = x.rows, .centre = centre};
}

/* Writes one row densely, centred and times `scale`. */
void hy_load_row(const hy_design *design, size_t position, double scale, double *out);

/* Copies the listed rows, or with NULL the first `count`. */
bool hy_copy_matrix(hy_run *run, hy_arena *arena, const hy_matrix *x, const uint32_t *rows,
                    size_t count, hy_matrix *copy);

/* The design's columns as rows, each with positions for indices. A dense one is centred. */
bool hy_transpose(hy_run *run, hy_arena *arena, const hy_design *design, hy_matrix *transposed);

/* A'A for a sparse matrix, with each row's entries in no order. */
bool hy_sparse_square(hy_run *run, hy_arena *arena, const hy_matrix *a, hy_matrix *square);

/* The weighted mean and variance of each column, ignoring the centre. A constant column has exactly
 * its value and 0. `weights` and `variances` may be NULL. */
bool hy_column_moments(hy_run *run, const hy_design *design, const double *weights, double *means,
                       double *variances);

/* out[i][f] = the dot product of row i with weights[f], for `functions` rows of weights that lie
 * `stride` apart. */
bool hy_apply_weights(hy_run *run, const hy_design *design, const double *weights, size_t stride,
                      size_t functions, double *out);

/* out[i * b->count + j] = the dot product of row i of `a` with row j of `b`, which are dense and
 * long. A NULL centre is 0. If the two are one design, half the work is saved. */
bool hy_cross_products(hy_run *run, const hy_design *a, const hy_design *b, double *out);

/* The transpose of hy_apply_weights: out[f] = the sum over i of amounts[i][f] times row i. */
bool hy_sum_rows(hy_run *run, const hy_design *design, const double *amounts, size_t functions,
                 double *out, size_t stride);

/* Rows with a 1 before them and, if there are `targets`, the target less `target_centre` after
 * them, each times the root of its weight. */
typedef struct {
    hy_design design;
    const double *weights, *targets; /* each NULL, or by position */
    double target_centre;
} hy_augmented;

static inline size_t hy_augmented_width(const hy_augmented *rows) {
    return rows->design.x.columns + 1 + (rows->targets != NULL);
}

void hy_load_augmented(const hy_augmented *rows, size_t position, double *out);

/* The sum of the rows' outer products, a full symmetric matrix. Rows of no weight cost nothing. */
bool hy_gram(hy_run *run, const hy_augmented *rows, double *gram);

/* The upper triangular R with R'R equal to that, by Householder reflections. Without `ones` the
 * first column counts as zero. */
bool hy_triangular_factor(hy_run *run, const hy_augmented *rows, bool ones, double *r);

#endif

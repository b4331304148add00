/* The means and variances of a matrix's columns, in two passes. */
#include "core/parallel.h"
#include "linalg/matrix.h"

enum { COLUMNS_AT_ONCE = 1024, CELLS_IN_A_CHUNK = 1 << 17 };

/* The weighted deviations from `origin`, or their squares. A task has one chunk of the rows, and of
 * a dense matrix only some columns. */
typedef struct {
    const hy_design *design;
    const double *weights, *origin;
    bool squared;
    size_t chunks;
    double
        *sums; /* for each chunk: by column, and if it is sparse also the weight that each stores */
} summing;

static bool sum_part(hy_run *run, void *job, size_t task, size_t worker) {
    const summing *s = job;
    const hy_design *design = s->design;
    const hy_matrix x = design->x;
    size_t chunk = task % s->chunks, left = task / s->chunks * COLUMNS_AT_ONCE;
    double *restrict sums = s->sums + chunk * x.columns * (x.starts ? 2 : 1);
    for (size_t i = design->count * chunk / s->chunks,
                end = design->count * (chunk + 1) / s->chunks;
         i < end; i++) {
        size_t row = hy_design_row(design, i);
        double weight = s->weights ? s->weights[i] : 1;
        if (!x.starts) {
            design->kernels->add_deviations(sums + left, hy_row(&x, row) + left, s->origin + left,
                                            weight, s->squared,
                                            HY_MIN(COLUMNS_AT_ONCE, x.columns - left));
            continue;
        }
        for (int64_t k = x.starts[row], last = x.starts[row + 1]; k < last; k++) {
            size_t j = (size_t)x.indices[k];
            double deviation = x.values[k] - s->origin[j];
            sums[2 * j] += weight * deviation * (s->squared ? deviation : 1);
            sums[2 * j + 1] += weight;
        }
    }
    return true;
}

/* What a sparse column does not store of the `total` weight is zeros. */
static bool average(hy_run *run, summing s, double total, double *means) {
    HY_SCRATCH(scratch);
    const hy_matrix *x = &s.design->x;
    size_t width = x->columns * (x->starts ? 2 : 1),
           cells = hy_stored_cells(x) / HY_MAX(x->rows, 1) * s.design->count;
    s.chunks = hy_chunk_count(cells, CELLS_IN_A_CHUNK + (x->starts ? 16 : 256) * width);
    HY_TRY((s.sums = hy_allocate(run, &scratch, s.chunks, width * sizeof(double))) &&
           hy_parallel(run, NULL, s.chunks * (x->starts ? 1 : hy_blocks(width, COLUMNS_AT_ONCE)),
                       sum_part, &s));
    for (size_t chunk = 1; chunk < s.chunks; chunk++)
        s.design->kernels->add_scaled(s.sums, s.sums + chunk * width, 1, width);
    for (size_t j = 0; j < x->columns; j++)
        means[j] = (x->starts ? s.sums[2 * j] + (total - s.sums[2 * j + 1]) * -s.origin[j] *
                                                    (s.squared ? -s.origin[j] : 1)
                              : s.sums[j]) /
                   total;
    return true;
}

bool hy_column_moments(hy_run *run, const hy_design *design, const double *weights, double *means,
                       double *variances) {
    HY_SCRATCH(scratch);
    size_t columns = design->x.columns;
    double *shifts = HY_NEW(run, &scratch, double, columns), total = 0;
    HY_TRY(shifts);
    for (size_t i = 0; i < design->count; i++)
        total += weights ? weights[i] : 1;
    hy_design plain = *design;
    plain.centre = shifts;
    hy_load_row(&plain, 0, 1, means);
    HY_TRY(average(run, (summing){design, weights, means}, total, shifts));
    for (size_t j = 0; j < columns; j++) {
        means[j] += shifts[j];
        HY_REQUIRE(isfinite(means[j]), run, HY_BAD_DATA,
                   "the values are too large to add up; scale them");
    }
    return !variances || average(run, (summing){design, weights, means, true}, total, variances);
}

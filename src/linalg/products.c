/* A design times a few vectors, and its transpose. */
#include <string.h>

#include "core/parallel.h"
#include "linalg/matrix.h"

enum { BLOCK = 16, MIN_CELLS_IN_A_CHUNK = 1 << 15 };

typedef struct {
    const hy_design *design;
    size_t functions, padded, chunk_rows;
    const double *input;
    double *output;
} pass;

/* Chunks are few enough for each to have its own sums, and small enough to notice Ctrl-C between.
 */
static size_t plan_chunks(pass *p, size_t max) {
    const hy_design *design = p->design;
    size_t cells_per_row = hy_stored_cells(&design->x) / HY_MAX(design->x.rows, 1) + 1;
    size_t rows =
        HY_MAX(hy_blocks(design->count, max), hy_blocks(MIN_CELLS_IN_A_CHUNK, cells_per_row));
    p->chunk_rows = hy_round_up(rows, BLOCK);
    return hy_blocks(design->count, p->chunk_rows);
}

static double apply_to_row(const hy_design *design, size_t row, const double *weights) {
    const hy_matrix *x = &design->x;
    if (!x->starts)
        return design->kernels->centred_dot(hy_row(x, row), design->centre, weights, x->columns);
    double even = 0, odd = 0;
    int64_t k = x->starts[row], end = x->starts[row + 1];
    for (; k + 1 < end; k += 2) {
        even += x->values[k] * weights[x->indices[k]];
        odd += x->values[k + 1] * weights[x->indices[k + 1]];
    }
    return even + odd + (k < end ? x->values[k] * weights[x->indices[k]] : 0);
}

/* `input` holds the weights as [column][padded]. */
static bool apply_chunk(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const pass *p = job;
    const hy_design *design = p->design;
    const hy_matrix *x = &design->x;
    size_t first = task * p->chunk_rows, end = HY_MIN(first + p->chunk_rows, design->count);
    if (p->functions == 1) {
        for (size_t i = first; i < end; i++)
            p->output[i] = apply_to_row(design, hy_design_row(design, i), p->input);
        return true;
    }
    if (x->starts) {
        for (size_t i = first; i < end; i++) {
            size_t row = hy_design_row(design, i);
            double *out = memset(p->output + i * p->functions, 0, p->functions * sizeof *out);
            for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++)
                for (size_t f = 0; f < p->functions; f++)
                    out[f] += x->values[k] * p->input[(size_t)x->indices[k] * p->padded + f];
        }
        return true;
    }
    double *block = HY_NEW(run, &scratch, double, BLOCK * x->columns);
    double *products = HY_NEW(run, &scratch, double, BLOCK * p->padded);
    HY_TRY(block && products);
    for (size_t begin = first; begin < end; begin += BLOCK) {
        size_t rows = HY_MIN(BLOCK, end - begin);
        for (size_t i = 0; i < rows; i++)
            hy_load_row(design, begin + i, 1, block + i * x->columns);
        design->kernels->multiply(&(hy_product){.a = block,
                                                .a_row = x->columns,
                                                .a_step = 1,
                                                .b = p->input,
                                                .b_step = p->padded,
                                                .c = products,
                                                .c_row = p->padded,
                                                .rows = rows,
                                                .columns = p->padded,
                                                .depth = x->columns});
        for (size_t i = 0; i < rows; i++)
            memcpy(p->output + (begin + i) * p->functions, products + i * p->padded,
                   p->functions * sizeof(double));
    }
    return true;
}

bool hy_apply_weights(hy_run *run, const hy_design *design, const double *weights, size_t stride,
                      size_t functions, double *out) {
    HY_SCRATCH(scratch);
    size_t padded = functions == 1 ? 1 : hy_round_up(functions, 4), columns = design->x.columns;
    /* Weights that overflow the cache would be read again for every few rows. */
    if (!design->x.starts && functions >= 2 * (size_t)HY_PANEL && columns * functions > 1 << 17)
        return hy_cross_products(run, design,
                                 &(hy_design){design->kernels,
                                              {functions, columns, weights, stride},
                                              .count = functions},
                                 out);
    double *turned =
        hy_allocate(run, &scratch, functions == 1 ? 0 : columns, padded * sizeof *turned);
    HY_TRY(turned);
    for (size_t first = 0; functions > 1 && first < columns; first += BLOCK)
        for (size_t f = 0; f < functions; f++)
            for (size_t j = first; j < HY_MIN(first + BLOCK, columns); j++)
                turned[j * padded + f] = weights[f * stride + j];
    pass p = {.design = design,
              .functions = functions,
              .padded = padded,
              .chunk_rows = 0,
              .input = functions == 1 ? weights : turned,
              .output = out};
    return hy_parallel(run, NULL,
                       functions ? plan_chunks(&p, 8 * hy_chunk_count(design->count, 256)) : 0,
                       apply_chunk, &p);
}

/* Each chunk's sums are [function][padded], padded being the columns. */
static bool sum_chunk(hy_run *run, void *job, size_t task, size_t worker) {
    enum { DEEP_BLOCK = 2 * BLOCK };
    HY_SCRATCH(scratch);
    const pass *p = job;
    const hy_design *design = p->design;
    const hy_matrix *x = &design->x;
    size_t first = task * p->chunk_rows, end = HY_MIN(first + p->chunk_rows, design->count);
    double *sums = p->output + task * p->functions * p->padded;
    if (x->starts) {
        for (size_t i = first; i < end; i++) {
            size_t row = hy_design_row(design, i);
            for (size_t f = 0; f < p->functions; f++) {
                double amount = p->input[i * p->functions + f];
                double *restrict own = sums + f * p->padded;
#pragma GCC unroll 2
                for (int64_t k = x->starts[row], last = amount != 0 ? x->starts[row + 1] : 0;
                     k < last; k++)
                    own[x->indices[k]] += amount * x->values[k];
            }
        }
        return true;
    }
    if (p->functions == 1) {
        for (size_t i = first; i < end; i++)
            if (p->input[i] != 0)
                design->kernels->add_deviations(sums, hy_row(x, hy_design_row(design, i)),
                                                design->centre, p->input[i], false, x->columns);
        return true;
    }
    double *block = HY_NEW(run, &scratch, double, DEEP_BLOCK * p->padded);
    HY_TRY(block);
    for (size_t begin = first; begin < end; begin += DEEP_BLOCK) {
        size_t rows = HY_MIN(DEEP_BLOCK, end - begin);
        for (size_t i = 0; i < rows; i++)
            hy_load_row(design, begin + i, 1, block + i * p->padded);
        design->kernels->multiply(&(hy_product){.a = p->input + begin * p->functions,
                                                .a_row = 1,
                                                .a_step = p->functions,
                                                .b = block,
                                                .b_step = p->padded,
                                                .c = sums,
                                                .c_row = p->padded,
                                                .rows = p->functions,
                                                .columns = p->padded,
                                                .depth = rows,
                                                .accumulate = true});
    }
    return true;
}

bool hy_sum_rows(hy_run *run, const hy_design *design, const double *amounts, size_t functions,
                 double *out, size_t stride) {
    HY_SCRATCH(scratch);
    size_t columns = design->x.columns;
    pass p = {.design = design,
              .functions = functions,
              .padded = hy_round_up(columns, 4),
              .chunk_rows = 0,
              .input = amounts};
    size_t chunks = plan_chunks(
        &p, hy_chunk_count(hy_stored_cells(&design->x), 8 * columns + 4 * MIN_CELLS_IN_A_CHUNK));
    p.output = hy_allocate(run, &scratch, chunks * functions, p.padded * sizeof(double));
    HY_TRY(hy_parallel(run, NULL, chunks, sum_chunk, &p));
    for (size_t f = 0; f < functions; f++) {
        memset(out + f * stride, 0, columns * sizeof *out);
        for (size_t chunk = 0; chunk < chunks; chunk++)
            design->kernels->add_scaled(out + f * stride,
                                        p.output + (chunk * functions + f) * p.padded, 1, columns);
    }
    return true;
}

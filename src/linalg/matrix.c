#include "linalg/matrix.h"
#include "core/parallel.h"

#include <math.h>
#include <string.h>

void hy_load_row(const hy_design *design, size_t position, double scale, double *out) {
    const hy_matrix *x = &design->x;
    size_t row = hy_design_row(design, position);
    if (!x->starts) {
        design->kernels->centre(out, hy_row(x, row), design->centre, scale, x->columns);
        return;
    }
    memset(out, 0, x->columns * sizeof *out);
    for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++)
        out[x->indices[k]] = x->values[k] * scale;
}

void hy_load_augmented(const hy_augmented *rows, size_t position, double *out) {
    double root = rows->weights ? sqrt(rows->weights[position]) : 1;
    out[0] = root;
    hy_load_row(&rows->design, position, root, out + 1);
    if (rows->targets)
        out[rows->design.x.columns + 1] = (rows->targets[position] - rows->target_centre) * root;
}

typedef struct {
    hy_matrix from;
    const uint32_t *rows;
    size_t count, block;
    double *to;
} copying;

static bool copy_rows(hy_run *run, void *job, size_t task, size_t worker) {
    const copying *c = job;
    for (size_t i = task * c->block; i < HY_MIN((task + 1) * c->block, c->count); i++)
        memcpy(c->to + i * c->from.columns, hy_row(&c->from, c->rows ? c->rows[i] : i),
               c->from.columns * sizeof *c->to);
    return true;
}

typedef struct {
    const hy_design *design;
    double *values;
} turning;

enum { COLUMNS_AT_ONCE = 128 };

static bool turn_columns(hy_run *run, void *job, size_t task, size_t worker) {
    const turning *t = job;
    const hy_design *design = t->design;
    size_t first = task * COLUMNS_AT_ONCE,
           width = HY_MIN(COLUMNS_AT_ONCE, design->x.columns - first);
    double centred[8][COLUMNS_AT_ONCE];
    const double *lines[8];
    for (size_t top = 0; top < design->count; top += 8) {
        size_t rows = HY_MIN(8, design->count - top);
        for (size_t i = 0; i < rows; i++) {
            design->kernels->centre(centred[i],
                                    hy_row(&design->x, hy_design_row(design, top + i)) + first,
                                    design->centre + first, 1, width);
            lines[i] = centred[i];
        }
        design->kernels->turn_lines(lines, rows, width, t->values + first * design->count + top,
                                    design->count);
    }
    return true;
}

bool hy_copy_matrix(hy_run *run, hy_arena *arena, const hy_matrix *x, const uint32_t *rows,
                    size_t count, hy_matrix *copy) {
    if (!x->starts) {
        copying c = {*x, rows, count, hy_rows_in_a_task(x->columns),
                     hy_allocate_unset(run, arena, count, x->columns * sizeof(double))};
        *copy = (hy_matrix){count, c.from.columns, c.to, c.from.columns};
        return c.to && hy_parallel(run, NULL, hy_blocks(count, c.block), copy_rows, &c);
    }
    int64_t *starts = HY_NEW(run, arena, int64_t, count + 1);
    HY_TRY(starts);
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        starts[i + 1] = starts[i] + x->starts[row + 1] - x->starts[row];
    }
    int32_t *indices = HY_NEW(run, arena, int32_t, (size_t)starts[count]);
    double *values = HY_NEW(run, arena, double, (size_t)starts[count]);
    HY_TRY(indices && values);
    for (size_t i = 0; i < count; i++) {
        for (int64_t k = starts[i], source = x->starts[rows ? rows[i] : i]; k < starts[i + 1];
             k++) {
            indices[k] = x->indices[source];
            values[k] = x->values[source++];
        }
    }
    *copy = (hy_matrix){.rows = count,
                        .columns = x->columns,
                        .values = values,
                        .stride = 0,
                        .starts = starts,
                        .indices = indices};
    return true;
}

bool hy_transpose(hy_run *run, hy_arena *arena, const hy_design *design, hy_matrix *transposed) {
    const hy_matrix *x = &design->x;
    size_t count = design->count;
    if (!x->starts) {
        turning t = {design, hy_allocate_unset(run, arena, x->columns, count * sizeof(double))};
        *transposed = (hy_matrix){x->columns, count, t.values, count};
        return t.values &&
               hy_parallel(run, NULL, hy_blocks(x->columns, COLUMNS_AT_ONCE), turn_columns, &t);
    }
    /* Counted two slots ahead, so that filling each column leaves its end in place. */
    int64_t *starts = HY_NEW(run, arena, int64_t, x->columns + 2);
    HY_TRY(starts);
    for (size_t i = 0; i < count; i++)
        for (int64_t k = x->starts[hy_design_row(design, i)];
             k < x->starts[hy_design_row(design, i) + 1]; k++)
            starts[x->indices[k] + 2]++;
    for (size_t j = 0; j < x->columns; j++)
        starts[j + 2] += starts[j + 1];
    int32_t *indices = HY_NEW(run, arena, int32_t, (size_t)starts[x->columns + 1]);
    double *values = HY_NEW(run, arena, double, (size_t)starts[x->columns + 1]);
    HY_TRY(indices && values);
    for (size_t i = 0; i < count; i++) {
        for (int64_t k = x->starts[hy_design_row(design, i)];
             k < x->starts[hy_design_row(design, i) + 1]; k++) {
            int64_t at = starts[x->indices[k] + 1]++;
            indices[at] = (int32_t)i;
            values[at] = x->values[k];
        }
    }
    *transposed = (hy_matrix){.rows = x->columns,
                              .columns = count,
                              .values = values,
                              .stride = 0,
                              .starts = starts,
                              .indices = indices};
    return true;
}

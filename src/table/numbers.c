#include "table/numbers.h"

#include "core/parallel.h"

const hy_table *hy_spread_sparse(hy_run *run, hy_arena *arena, const hy_table *table) {
    const hy_sparse *block = &table->sparse;
    if (!block->width)
        return table;
    hy_table *spread = hy_table_like(run, arena, table);
    double *values = hy_allocate(run, arena, HY_MAX(table->rows, 1), block->width * sizeof *values);
    if (!spread || !values || !HY_RESERVE(run, arena, spread->columns, hy_feature_count(table)))
        return NULL;
    for (size_t row = 0; row < table->rows; row++)
        for (int64_t k = block->starts[row]; k < block->starts[row + 1]; k++)
            values[row * block->width + (size_t)block->indices[k]] = block->values[k];
    for (size_t j = 0, dense = table->columns.count; j < hy_feature_count(table); j++)
        spread->columns.items[spread->columns.count++] =
            j < dense ? table->columns.items[j]
                      : (hy_column){hy_feature_name(run, arena, table, j), HY_NUMBER,
                                    values + (j - dense), (ptrdiff_t)block->width};
    return hy_ok(run) ? spread : NULL;
}

bool hy_compress(hy_run *run, hy_arena *arena, const hy_table *table, hy_sparse *block) {
    const hy_sparse *own = &table->sparse;
    size_t dense = table->columns.count, cells = own->width ? (size_t)own->starts[table->rows] : 0;
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t j = 0; j < dense; j++) {
            double value = hy_number_at(&table->columns.items[j], row);
            if (!isfinite(value))
                return hy_refuse_cell(
                    run, table, &table->columns.items[j], row,
                    "is not allowed among sparse columns, which hold no NaN or inf");
            cells += value != 0;
        }
    }
    int64_t *starts = HY_NEW(run, arena, int64_t, table->rows + 1), count = 0;
    int32_t *indices = HY_NEW(run, arena, int32_t, cells + 1);
    double *values = HY_NEW(run, arena, double, cells + 1);
    HY_TRY(starts && indices && values);
    for (size_t row = 0; row < table->rows; starts[++row] = count) {
        for (size_t j = 0; j < dense; j++) {
            indices[count] = (int32_t)j;
            values[count] = hy_number_at(&table->columns.items[j], row);
            count += values[count] != 0;
        }
        for (int64_t k = own->width ? own->starts[row] : 0; own->width && k < own->starts[row + 1];
             k++) {
            indices[count] = own->indices[k] + (int32_t)dense;
            values[count++] = own->values[k];
        }
    }
    *block = (hy_sparse){.width = hy_feature_count(table),
                         .names = {0},
                         .starts = starts,
                         .indices = indices,
                         .values = values};
    return true;
}

bool hy_lies_in_rows(const hy_table *table) {
    const hy_column *columns = table->columns.items;
    for (size_t j = 0; j < table->columns.count; j++)
        HY_TRY(!hy_has_levels(&columns[j]) && columns[j].stride == columns[0].stride &&
               columns[j].stride > 0 &&
               (uintptr_t)columns[j].numbers == (uintptr_t)columns[0].numbers + j * sizeof(double));
    return table->columns.count > 0;
}

enum { ROWS_AT_ONCE = 512 };

typedef struct {
    const hy_table *table;
    double *values;
} gathering;

static bool gather_rows(hy_run *run, void *job, size_t task, size_t worker) {
    const gathering *g = job;
    size_t width = g->table->columns.count, end = HY_MIN((task + 1) * ROWS_AT_ONCE, g->table->rows);
    const hy_kernels *kernels = hy_best_kernels();
    size_t first = task * ROWS_AT_ONCE;
    for (size_t j = 0, count; j < width; j += HY_MAX(count, 1)) {
        const hy_column *columns = g->table->columns.items + j;
        const double *lines[8];
        for (count = 0; count < HY_MIN(8, width - j) && columns[count].stride == 1; count++)
            lines[count] = columns[count].numbers + first;
        kernels->turn_lines(lines, count, end - first, g->values + first * width + j, width);
        for (size_t row = first; !count && row < end; row++)
            g->values[row * width + j] = hy_number_at(columns, row);
    }
    return true;
}

bool hy_matrix_of(hy_run *run, hy_arena *arena, const hy_table *table, bool checked,
                  hy_matrix *matrix) {
    HY_TRY(hy_makes_sparse_matrix(table) || (table = hy_spread_sparse(run, arena, table)));
    const hy_column *columns = table->columns.items;
    size_t width = table->columns.count;
    for (size_t j = 0; j < width; j++)
        HY_REQUIRE(!hy_has_levels(&columns[j]), run, HY_BAD_DATA,
                   "column '%.80s' holds strings, and this method takes numbers; the step one_hot "
                   "codes it, and hyalo's fit adds that step itself",
                   columns[j].name);
    HY_TRY(!(checked || table->sparse.width) || hy_check_complete(run, table));
    if (table->sparse.width) {
        hy_sparse block = table->sparse;
        HY_TRY(!width || hy_compress(run, arena, table, &block));
        *matrix = (hy_matrix){.rows = table->rows,
                              .columns = block.width,
                              .values = block.values,
                              .stride = 0,
                              .starts = block.starts,
                              .indices = block.indices};
        return true;
    }
    if (hy_lies_in_rows(table)) {
        *matrix = (hy_matrix){table->rows, width, columns[0].numbers, (size_t)columns[0].stride};
        return true;
    }
    gathering g = {table, hy_allocate_unset(run, arena, table->rows, width * sizeof(double))};
    *matrix = (hy_matrix){table->rows, width, g.values, width};
    return g.values &&
           hy_parallel(run, NULL, hy_blocks(table->rows, ROWS_AT_ONCE), gather_rows, &g);
}

const hy_table *hy_table_in_rows(hy_run *run, hy_arena *arena, const hy_table *table) {
    if (table->sparse.width || hy_lies_in_rows(table))
        return table;
    hy_matrix matrix;
    hy_table *copy = HY_COPY(run, arena, hy_table, table, 1);
    hy_column *columns = HY_COPY(run, arena, hy_column, table->columns.items, table->columns.count);
    if (!copy || !columns || !hy_matrix_of(run, arena, table, false, &matrix))
        return NULL;
    for (size_t j = 0; j < matrix.columns; j++) {
        columns[j].numbers = matrix.values + j;
        columns[j].stride = (ptrdiff_t)matrix.stride;
    }
    copy->columns.items = columns;
    return copy;
}

#include "table/numbers.h"

const hy_table *hy_spread_sparse(hy_run *run, hy_pool *pool, const hy_table *table) {
    const hy_sparse *block = &table->sparse;
    hy_table *spread = hy_table_like(run, pool, table);
    double *values = hy_allocate(run, pool, HY_MAX(table->rows, 1), block->width * sizeof *values);
    if (!spread || !values || !HY_RESERVE(run, pool, spread->columns, hy_feature_count(table)))
        return NULL;
    for (size_t row = 0; row < table->rows; row++)
        for (int64_t k = block->starts[row]; k < block->starts[row + 1]; k++)
            values[row * block->width + (size_t)block->indices[k]] = block->values[k];
    for (size_t j = 0, dense = table->columns.count; j < hy_feature_count(table); j++)
        spread->columns.items[spread->columns.count++] =
            j < dense ? table->columns.items[j]
                      : (hy_column){hy_feature_name(run, pool, table, j), HY_NUMBER,
                                    values + (j - dense), (ptrdiff_t)block->width};
    return hy_ok(run) ? spread : NULL;
}

bool hy_compress(hy_run *run, hy_pool *pool, const hy_table *table, hy_sparse *block) {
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
    int64_t *starts = HY_NEW(run, pool, int64_t, table->rows + 1), count = 0;
    int32_t *indices = HY_NEW(run, pool, int32_t, cells + 1);
    double *values = HY_NEW(run, pool, double, cells + 1);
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
    *block = (hy_sparse){hy_feature_count(table), {0}, starts, indices, values};
    return true;
}

/* Choosing some of a table's features, the sparse ones too. */
#include "table/table.h"

static bool take_sparse(hy_run *run, hy_pool *pool, const hy_table *table, const uint32_t *roles,
                        uint32_t role, hy_sparse *taken) {
    HY_SCRATCH(scratch);
    const hy_sparse *block = &table->sparse;
    size_t dense = table->columns.count, width = 0, cells = 0;
    int32_t *places = HY_NEW(run, &scratch, int32_t, block->width);
    HY_TRY(places);
    for (size_t j = 0; j < block->width; j++)
        places[j] = roles[dense + j] == role ? (int32_t)width++ : -1;
    *taken = width == block->width ? *block : (hy_sparse){0};
    if (!width || width == block->width)
        return true;
    for (int64_t k = 0; k < block->starts[table->rows]; k++)
        cells += places[block->indices[k]] >= 0;
    const char **names = HY_NEW(run, pool, const char *, width),
               **origins = HY_NEW(run, pool, const char *, width);
    int64_t *starts = HY_NEW(run, pool, int64_t, table->rows + 1), count = 0;
    int32_t *indices = HY_NEW(run, pool, int32_t, cells + 1);
    double *values = HY_NEW(run, pool, double, cells + 1),
           *scales = HY_NEW(run, pool, double, width);
    HY_TRY(hy_ok(run));
    for (size_t j = 0; j < block->width; j++) {
        if (places[j] < 0)
            continue;
        names[places[j]] = hy_feature_name(run, pool, table, dense + j);
        origins[places[j]] = block->origins ? block->origins[j] : NULL;
        scales[places[j]] = hy_feature_unit(table, dense + j).scale;
    }
    for (size_t row = 0; row < table->rows; starts[++row] = count) {
        for (int64_t k = block->starts[row]; k < block->starts[row + 1]; k++) {
            indices[count] = places[block->indices[k]];
            values[count] = block->values[k];
            count += indices[count] >= 0;
        }
    }
    *taken = (hy_sparse){width, {names, width}, starts, indices, values, origins, scales};
    return hy_ok(run);
}

hy_table *hy_take_features(hy_run *run, hy_pool *pool, const hy_table *table, const uint32_t *roles,
                           uint32_t role) {
    hy_table *taken = hy_table_like(run, pool, table);
    bool ok = taken && take_sparse(run, pool, table, roles, role, &taken->sparse);
    for (size_t j = 0; ok && j < table->columns.count; j++)
        ok = roles[j] != role || HY_PUSH(run, pool, taken->columns, table->columns.items[j]);
    return ok ? taken : NULL;
}

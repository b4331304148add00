#include "estimator/kept_rows.h"

/* The numbers lie in one matrix of rows, and the codes column by column. */
typedef struct {
    size_t n_numbers, n_coded;
    double *numbers;
    int32_t *codes;
    hy_matrix sparse;
} cells;

static cells shape_of(const hy_table *schema) {
    cells c = {0};
    for (size_t j = 0; j < schema->columns.count; j++)
        c.n_coded += hy_has_levels(&schema->columns.items[j]);
    c.n_numbers = schema->columns.count - c.n_coded;
    return c;
}

static hy_matrix sparse_part(const hy_table *x) {
    return (hy_matrix){.rows = x->rows,
                       .columns = x->sparse.width,
                       .values = x->sparse.values,
                       .stride = 0,
                       .starts = x->sparse.starts,
                       .indices = x->sparse.indices};
}

static const hy_table *table_over(hy_run *run, hy_arena *arena, const hy_table *schema, size_t rows,
                                  cells c) {
    hy_table *table = HY_NEW(run, arena, hy_table, 1);
    if (!table || !HY_RESERVE(run, arena, table->columns, schema->columns.count))
        return NULL;
    for (size_t j = 0; j < schema->columns.count; j++) {
        hy_column column = schema->columns.items[j];
        column.codes = hy_has_levels(&column) ? c.codes : NULL;
        column.numbers = column.codes ? NULL : c.numbers;
        column.stride = (ptrdiff_t)c.n_numbers;
        c.codes += column.codes ? rows : 0;
        c.numbers += column.numbers && rows;
        if (!HY_PUSH(run, arena, table->columns, column))
            return NULL;
    }
    table->rows = rows;
    table->sparse = schema->sparse;
    table->sparse.starts = c.sparse.starts;
    table->sparse.indices = c.sparse.indices;
    table->sparse.values = c.sparse.values;
    return table;
}

static cells blank_cells(hy_run *run, hy_arena *arena, const hy_table *schema, size_t count) {
    cells c = shape_of(schema);
    c.numbers = hy_allocate(run, arena, count, c.n_numbers * sizeof(double));
    c.codes = hy_allocate(run, arena, count, c.n_coded * sizeof(int32_t));
    return c;
}

const hy_table *hy_blank_rows(hy_run *run, hy_arena *arena, const hy_table *schema, size_t count) {
    cells c = blank_cells(run, arena, schema, count);
    c.sparse = (hy_matrix){.values = HY_NEW(run, arena, double, 0),
                           .starts = HY_NEW(run, arena, int64_t, count + 1),
                           .indices = HY_NEW(run, arena, int32_t, 0)};
    return hy_ok(run) ? table_over(run, arena, schema, count, c) : NULL;
}

const hy_table *hy_copy_rows(hy_run *run, hy_arena *arena, const hy_table *schema,
                             const hy_table *x, const uint32_t *rows, size_t count) {
    if (!x->sparse.width && hy_lies_in_rows(x)) {
        hy_matrix all, copy;
        return hy_matrix_of(run, arena, x, false, &all) &&
                       hy_copy_matrix(run, arena, &all, rows, count, &copy)
                   ? table_over(run, arena, schema, count,
                                (cells){all.columns, .numbers = (double *)copy.values})
                   : NULL;
    }
    cells c = blank_cells(run, arena, schema, count);
    hy_matrix sparse = sparse_part(x);
    double *number = c.numbers;
    if (!hy_ok(run) ||
        (sparse.columns && !hy_copy_matrix(run, arena, &sparse, rows, count, &c.sparse)))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        int32_t *code = c.codes;
        for (size_t j = 0; j < x->columns.count; j++) {
            const hy_column *column = &x->columns.items[j];
            if (hy_has_levels(column)) {
                code[i] = column->codes[rows ? rows[i] : i];
                code += count;
            } else {
                *number++ = hy_number_at(column, rows ? rows[i] : i);
            }
        }
    }
    return table_over(run, arena, schema, count, c);
}

bool hy_archive_rows(const hy_archive *archive, const char *key, const hy_table *schema,
                     size_t count, const hy_table **rows) {
    hy_archive own;
    cells c = shape_of(schema);
    for (size_t j = archive->loading ? 0 : schema->columns.count; j-- > 0;) {
        const hy_column *column = &(*rows)->columns.items[j];
        c.numbers = column->numbers ? (double *)column->numbers : c.numbers;
        c.codes = column->codes ? (int32_t *)column->codes : c.codes;
    }
    c.sparse = archive->loading ? c.sparse : sparse_part(*rows);
    HY_TRY(hy_archive_child(archive, key, &own) &&
           hy_archive_array(&own, "numbers", HY_F64, &c.numbers, count * c.n_numbers) &&
           hy_archive_array(&own, "codes", HY_I32, &c.codes, count * c.n_coded));
    HY_TRY(!schema->sparse.width ||
           (hy_archive_matrix(&own, "sparse", schema->sparse.width, true, &c.sparse) &&
            hy_archive_check(&own, c.sparse.rows == count, "sparse")));
    if (!archive->loading)
        return true;
    HY_TRY(*rows = table_over(archive->run, archive->arena, schema, count, c));
    bool valid = true;
    for (size_t j = 0; j < schema->columns.count; j++) {
        const hy_column *column = &(*rows)->columns.items[j];
        for (size_t row = 0; row < count; row++)
            valid &= column->codes ? column->codes[row] >= HY_MISSING &&
                                         column->codes[row] < (int64_t)column->levels.count
                                   : !isinf(hy_number_at(column, row));
    }
    return hy_archive_check(archive, valid, key);
}

unsigned hy_needs_for_distance(hy_distance distance) {
    if (distance == HY_PRECOMPUTED)
        return HY_NEEDS_EVERY_NUMBER;
    return distance == HY_GOWER ? 0 : hy_needs_even_numbers(NULL);
}

bool hy_training_space(hy_run *run, hy_arena *arena, const hy_table *x, hy_distance distance,
                       hy_space *space) {
    const double *ranges = distance == HY_GOWER ? hy_feature_ranges(run, arena, x) : NULL;
    return hy_ok(run) && hy_make_space(run, arena, x, distance, ranges, space) &&
           (distance != HY_PRECOMPUTED || hy_check_distance_matrix(run, x, space));
}

bool hy_spaces_for(hy_run *run, hy_arena *arena, const hy_table *training, const hy_table *x,
                   hy_distance distance, hy_space *old_rows, hy_space *new_rows) {
    const double *ranges = distance == HY_GOWER ? hy_feature_ranges(run, arena, training) : NULL;
    *old_rows = (hy_space){distance, {hy_feature_count(x), hy_feature_count(x)}};
    return hy_ok(run) &&
           (!training || hy_make_space(run, arena, training, distance, ranges, old_rows)) &&
           hy_make_space(run, arena, x, distance, ranges, new_rows);
}

bool hy_archive_training(const hy_archive *archive, const hy_table *schema, hy_distance distance,
                         size_t count, const hy_table **rows) {
    HY_TRY(distance == HY_GOWER ||
           hy_archive_numeric_inputs(archive, &(hy_fitted){.inputs = schema}));
    return distance == HY_PRECOMPUTED
               ? hy_archive_check(archive, count == hy_feature_count(schema), "rows")
               : hy_archive_rows(archive, "training", schema, count, rows);
}

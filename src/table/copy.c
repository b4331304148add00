/* Copying rows, columns and schemas. */
#include <string.h>

#include "core/parallel.h"
#include "linalg/matrix.h"
#include "table/table.h"

enum { ROWS_AT_ONCE = 256 };

static void gather(const hy_column *from, const uint32_t *rows, size_t begin, size_t end,
                   const hy_column *to) {
    for (size_t i = begin; from->numbers && i < end; i++)
        ((double *)to->numbers)[(ptrdiff_t)i * to->stride] = hy_number_at(from, rows ? rows[i] : i);
    for (size_t i = begin; from->codes && i < end; i++)
        ((int32_t *)to->codes)[i] = from->codes[rows ? rows[i] : i];
}

bool hy_copy_column(hy_run *run, hy_arena *arena, const hy_column *column, const uint32_t *rows,
                    size_t count, hy_column *copy) {
    *copy = *column;
    copy->name = hy_copy_string(run, arena, column->name);
    copy->stride = 1;
    copy->numbers = column->numbers ? HY_NEW(run, arena, double, count) : NULL;
    copy->codes = column->codes ? HY_NEW(run, arena, int32_t, count) : NULL;
    HY_TRY(!column->codes || hy_copy_strings(run, arena, column->levels, &copy->levels));
    HY_TRY(hy_ok(run));
    gather(column, rows, 0, count, copy);
    return true;
}

hy_table *hy_schema_of(hy_run *run, hy_arena *arena, const hy_table *table) {
    static const int64_t no_entries[1];
    hy_table *schema = HY_NEW(run, arena, hy_table, 1);
    HY_SCRATCH(scratch);
    hy_strings names;
    if (!schema || !HY_RESERVE(run, arena, schema->columns, table->columns.count) ||
        !hy_copy_strings(run, arena, hy_column_names(run, &scratch, table), &names) || !hy_ok(run))
        return NULL;
    for (size_t j = 0; j < table->columns.count; j++) {
        const hy_column *column = &table->columns.items[j];
        hy_column *copy = &schema->columns.items[schema->columns.count++];
        *copy = (hy_column){.name = names.items[j], .type = column->type};
        if (column->type == HY_CATEGORY)
            hy_copy_strings(run, arena, column->levels, &copy->levels);
    }
    schema->sparse = (hy_sparse){.width = table->sparse.width, .starts = no_entries};
    hy_copy_strings(run, arena, table->sparse.names, &schema->sparse.names);
    return hy_ok(run) ? schema : NULL;
}

static bool take_sparse_rows(hy_run *run, hy_arena *arena, const hy_table *table,
                             const uint32_t *rows, size_t count, hy_sparse *to) {
    hy_matrix copy;
    *to = table->sparse;
    HY_TRY(hy_copy_matrix(
        run, arena, &(hy_matrix){table->rows, to->width, to->values, 0, to->starts, to->indices},
        rows, count, &copy));
    to->starts = copy.starts;
    to->indices = copy.indices;
    to->values = copy.values;
    return true;
}

typedef struct {
    const hy_table *from, *to;
    const uint32_t *rows;
} taking;

static bool take_block(hy_run *run, void *job, size_t task, size_t worker) {
    const taking *take = job;
    size_t begin = task * ROWS_AT_ONCE, end = HY_MIN(begin + ROWS_AT_ONCE, take->to->rows);
    for (size_t j = 0; j < take->to->columns.count; j++)
        gather(&take->from->columns.items[j], take->rows, begin, end, &take->to->columns.items[j]);
    return true;
}

hy_table *hy_take_rows(hy_run *run, hy_arena *arena, const hy_table *table, const uint32_t *rows,
                       size_t count) {
    size_t n_numbers = 0, placed = 0;
    bool row_major = true;
    for (size_t j = 0; j < table->columns.count; j++) {
        const hy_column *column = &table->columns.items[j];
        n_numbers += column->numbers != NULL;
        row_major &= !column->numbers || column->stride != 1;
    }
    /* The numbers form one matrix, laid out as the source's are. */
    double *matrix = hy_allocate(run, arena, n_numbers, count * sizeof(double));
    hy_table *taken = HY_NEW(run, arena, hy_table, 1);
    if (!matrix || !taken || !HY_RESERVE(run, arena, taken->columns, table->columns.count))
        return NULL;
    taken->rows = count;
    taken->sameness = table->sameness;
    taken->notation = table->notation;
    for (size_t j = 0; j < table->columns.count; j++) {
        hy_column column = table->columns.items[j];
        if (column.numbers) {
            column.numbers = matrix + placed++ * (row_major ? count > 0 : count);
            column.stride = row_major ? (ptrdiff_t)n_numbers : 1;
        }
        if (column.codes)
            column.codes = HY_NEW(run, arena, int32_t, count);
        taken->columns.items[taken->columns.count++] = column;
    }
    if (table->sparse.width)
        take_sparse_rows(run, arena, table, rows, count, &taken->sparse);
    taking take = {table, taken, rows};
    return hy_parallel(run, NULL, hy_blocks(count, ROWS_AT_ONCE), take_block, &take) ? taken : NULL;
}

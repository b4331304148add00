/* Finding numbers that are missing or infinite. */
#include "core/parallel.h"
#include "table/numbers.h"

#include <float.h>

typedef struct {
    const hy_table *table;
    const hy_kernels *kernels;
    bool missing_too, in_rows;
    size_t block;
    atomic_bool found;
} searching;

static bool is_bad(double value, bool missing_too) {
    return missing_too ? !(fabs(value) < INFINITY) : fabs(value) == INFINITY;
}

/* A sum of squares is NaN just if a value is missing, and finite only if none is infinite. */
static bool has_bad_value(const searching *search, const double *values, size_t count) {
    double squares = search->kernels->dot(values, values, count);
    return !isfinite(squares) && ((search->missing_too && isnan(squares)) ||
                                  search->kernels->any_beyond(values, count, -DBL_MAX, DBL_MAX));
}

static bool search_rows(hy_run *run, void *job, size_t task, size_t worker) {
    searching *search = job;
    const hy_column *columns = search->table->columns.items;
    size_t first = task * search->block, last = HY_MIN(first + search->block, search->table->rows),
           width = search->table->columns.count;
    size_t joined = search->in_rows && columns->stride == (ptrdiff_t)width ? last - first : 1;
    bool found = search->found;
    for (size_t row = first; search->in_rows && !found && row < last; row += joined)
        found = has_bad_value(search, columns->numbers + (ptrdiff_t)row * columns->stride,
                              joined * width);
    for (size_t j = 0; !search->in_rows && !found && j < width; j++) {
        if (hy_has_levels(&columns[j]))
            continue;
        found = columns[j].stride == 1 &&
                has_bad_value(search, columns[j].numbers + first, last - first);
        for (size_t row = first; columns[j].stride != 1 && row < last; row++)
            found |= is_bad(hy_number_at(&columns[j], row), search->missing_too);
    }
    if (found)
        atomic_store(&search->found, true);
    return true;
}

static bool has_bad_number(hy_run *run, const hy_table *table, bool missing_too) {
    bool in_rows = hy_lies_in_rows(table);
    searching search = {table,
                        hy_best_kernels(),
                        missing_too,
                        in_rows,
                        in_rows ? hy_rows_in_a_task(table->columns.count) : 2048,
                        false};
    hy_parallel(run, NULL, hy_blocks(table->rows, search.block), search_rows, &search);
    return search.found;
}

static bool check(hy_run *run, const hy_table *table, bool missing_too) {
    for (size_t row = has_bad_number(run, table, missing_too) ? 0 : table->rows; row < table->rows;
         row++) {
        for (size_t j = 0; j < table->columns.count; j++) {
            const hy_column *column = &table->columns.items[j];
            if (!hy_has_levels(column) && is_bad(hy_number_at(column, row), missing_too))
                return hy_refuse_cell(
                    run, table, column, row,
                    hy_is_missing(column, row)
                        ? "(NaN) is more than this method takes; the step impute fills it"
                        : HY_SPELT("is infinite; correct it, or read it as missing with [[na]]"));
        }
    }
    return hy_ok(run);
}

bool hy_check_finite(hy_run *run, const hy_table *table) {
    return check(run, table, false);
}

bool hy_check_complete(hy_run *run, const hy_table *table) {
    return check(run, table, true);
}

bool hy_has_missing(hy_run *run, const hy_table *table) {
    return has_bad_number(run, table, true);
}

void hy_count_missing(hy_run *run, const hy_table *table, uint32_t *missing) {
    if (!hy_has_missing(run, table))
        return;
    const hy_kernels *kernels = hy_best_kernels();
    const hy_column *columns = table->columns.items;
    bool in_rows = hy_lies_in_rows(table);
    for (size_t row = 0; in_rows && row < table->rows; row++)
        kernels->count_missing(missing, columns->numbers + (ptrdiff_t)row * columns->stride,
                               table->columns.count);
    for (size_t j = 0; !in_rows && j < table->columns.count; j++) {
        uint32_t count = 0;
        for (size_t row = 0; !hy_has_levels(&columns[j]) && row < table->rows; row++)
            count += isnan(hy_number_at(&columns[j], row)) != 0;
        missing[j] += count;
    }
}

bool hy_check_outputs(hy_run *run, const hy_table *table, const double *outputs, size_t width) {
    return hy_check_some_outputs(run, table, 0, table->rows, outputs, width);
}

bool hy_check_some_outputs(hy_run *run, const hy_table *table, size_t first, size_t count,
                           const double *outputs, size_t width) {
    HY_SCRATCH(scratch);
    if (isfinite(hy_best_kernels()->dot(outputs, outputs, count * width)))
        return true;
    for (size_t at = 0; at < count * width; at++)
        HY_REQUIRE(isfinite(outputs[at]), run, HY_BAD_DATA,
                   "%s: the model's result overflows on values so far from those it learnt from",
                   hy_row_place(run, &scratch, table, first + at / width));
    return true;
}

bool hy_is_mixed(hy_run *run, const hy_table *table) {
    for (size_t j = 0; j < table->columns.count; j++)
        if (hy_has_levels(&table->columns.items[j]))
            return true;
    return hy_has_missing(run, table);
}

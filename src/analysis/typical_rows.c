/* Rows that are typical in all their columns at once. Each column's own median or mode, put side by
 * side, can be a row that could not exist. */
#include <string.h>

#include "analysis/analysis.h"
#include "core/sort.h"

/* Enough that their medians are no one row's. */
enum { MIN_ROWS = 30 };

/* Of a category its commonest level. Of a number its median if that is common, and otherwise the
 * middle half. */
static bool find_typical_range(hy_run *run, const hy_column *column, const uint32_t *rows,
                               size_t count, double *low, double *high) {
    HY_SCRATCH(scratch);
    bool levels = hy_has_levels(column);
    double *values = HY_NEW(run, &scratch, double, levels ? column->levels.count + 1 : count);
    size_t present = 0, ties = 0;
    HY_TRY(values);
    for (size_t i = 0; i < count; i++) {
        if (hy_is_missing(column, rows[i]))
            continue;
        if (!levels)
            values[present++] = hy_number_at(column, rows[i]);
        else if (column->codes[rows[i]] >= 0)
            values[column->codes[rows[i]]]++;
    }
    if (!present) {
        *low = *high = levels ? (double)hy_argmax(values, column->levels.count + 1) : NAN;
        return true;
    }
    double quartiles[5];
    hy_quartiles(values, present, quartiles);
    for (size_t i = 0; i < present; i++)
        ties += values[i] == quartiles[2];
    *low = quartiles[4 * ties >= present ? 2 : 1];
    *high = quartiles[4 * ties >= present ? 2 : 3];
    return true;
}

const hy_table *hy_take_typical_rows(hy_run *run, hy_arena *arena, const hy_table *x,
                                     const size_t *columns, size_t n_columns) {
    HY_SCRATCH(scratch);
    size_t count = x->rows;
    uint32_t *rows = HY_NEW(run, &scratch, uint32_t, count),
             *kept = HY_NEW(run, &scratch, uint32_t, count);
    for (uint32_t row = 0; rows && row < count; row++)
        rows[row] = row;
    for (size_t k = 0; k < n_columns && hy_ok(run); k++) {
        const hy_column *column = &x->columns.items[columns[k]];
        double low = NAN, high = NAN;
        size_t left = 0;
        find_typical_range(run, column, rows, count, &low, &high);
        for (size_t i = 0; i < count; i++) {
            double value =
                hy_has_levels(column) ? column->codes[rows[i]] : hy_number_at(column, rows[i]);
            if (value >= low && value <= high)
                kept[left++] = rows[i];
        }
        if (left >= MIN_ROWS)
            memcpy(rows, kept, (count = left) * sizeof *rows);
    }
    return hy_ok(run) ? hy_take_rows(run, arena, x, rows, count) : NULL;
}

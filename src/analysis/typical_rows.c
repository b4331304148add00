/* Rows that are typical in all their columns at once. Each column's own median or mode, put side by
 * side, can be a row that could not exist. */
#include <string.h>

#include "analysis/analysis.h"
#include "core/sort.h"

/* Enough that their medians are no one row's. */
enum { MIN_ROWS = 30 };

typedef struct {
    double low, high; /* of numbers or of the codes of levels. With NaN it holds nothing */
} range;

static range commonest_level(hy_run *run, const hy_column *column, const uint32_t *rows,
                             size_t count) {
    HY_SCRATCH(scratch);
    double *counts = HY_NEW(run, &scratch, double, column->levels.count + 1);
    if (!counts)
        return (range){NAN, NAN};
    for (size_t i = 0; i < count; i++)
        if (column->codes[rows[i]] >= 0)
            counts[column->codes[rows[i]]]++;
    double code = (double)hy_argmax(counts, column->levels.count + 1);
    return (range){code, code};
}

/* The median alone if a quarter of the rows have it, and otherwise the middle half. */
static range middle_numbers(hy_run *run, const hy_column *column, const uint32_t *rows,
                            size_t count) {
    HY_SCRATCH(scratch);
    double *values = HY_NEW(run, &scratch, double, count), quartiles[5];
    size_t present = 0, ties = 0;
    for (size_t i = 0; values && i < count; i++)
        if (!hy_is_missing(column, rows[i]))
            values[present++] = hy_number_at(column, rows[i]);
    if (!present)
        return (range){NAN, NAN};
    hy_quartiles(values, present, quartiles);
    for (size_t i = 0; i < present; i++)
        ties += values[i] == quartiles[2];
    return 4 * ties >= present ? (range){quartiles[2], quartiles[2]}
                               : (range){quartiles[1], quartiles[3]};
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
        range typical =
            (hy_has_levels(column) ? commonest_level : middle_numbers)(run, column, rows, count);
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            double value =
                hy_has_levels(column) ? column->codes[rows[i]] : hy_number_at(column, rows[i]);
            if (value >= typical.low && value <= typical.high)
                kept[left++] = rows[i];
        }
        if (left >= MIN_ROWS)
            memcpy(rows, kept, (count = left) * sizeof *rows);
    }
    return hy_ok(run) ? hy_take_rows(run, arena, x, rows, count) : NULL;
}

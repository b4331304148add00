/* The mean of an outcome in each range or level of a column. Unlike stacked counts, it shows a rare
 * class as well as a common one. */
#ifndef HY_INSPECT_RATES_H
#define HY_INSPECT_RATES_H

#include "report/figure.h"
#include "table/table.h"

enum { HY_MAX_OUTCOMES = 7, HY_MIN_ROWS_FOR_RATES = 20 };

/* Each outcome has a number for each row, such as 1 or 0 for being of a class, or NaN. */
typedef struct {
    const char *axis;
    hy_strings names;
    const double *values[HY_MAX_OUTCOMES];
    const double *weights; /* or NULL */
} hy_outcomes_by_row;

/* A small figure, or NULL if fewer than two ranges or levels have enough rows. */
json_t *hy_view_rates(hy_run *run, const hy_table *table, const hy_column *column,
                      const hy_outcomes_by_row *outcomes, hy_report *report);

#endif

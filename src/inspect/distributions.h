/* Pictures of a table's columns. */
#ifndef HY_INSPECT_DISTRIBUTIONS_H
#define HY_INSPECT_DISTRIBUTIONS_H

#include "report/report.h"
#include "table/table.h"

/* A histogram or bars for each of the first columns that are worth one, split by `color` unless
 * that is NULL. Of many, those that lead `associations` are drawn. */
bool hy_view_distributions(hy_run *run, const hy_table *table, const hy_column *color,
                           bool is_target, const json_t *associations, hy_report *report);

#endif

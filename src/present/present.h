/* The presenters, and the wording of values that they share. They know views and no method. */
#ifndef HY_PRESENT_PRESENT_H
#define HY_PRESENT_PRESENT_H

#include "method/report.h"

/* A table or matrix view with every cell put into words. Row 0 holds the headings. */
typedef struct {
    size_t rows, columns;
    const char **cells;
    bool *numeric; /* for each column */
} hy_grid;

/* False if the view has no rows or memory is short. */
bool hy_grid_of(hy_run *run, hy_pool *pool, const json_t *view, hy_grid *grid);

const char *hy_number_text(hy_run *run, hy_pool *pool, double value);

/* A string as it is, a number to about four digits, and counts by label as "a 3, b 1". */
const char *hy_value_text(hy_run *run, hy_pool *pool, const json_t *value);

/* What follows a tree node's condition, and the first line of an explained row. */
const char *hy_node_text(hy_run *run, hy_pool *pool, const json_t *node);
const char *hy_case_text(hy_run *run, hy_pool *pool, const json_t *entry);

/* A reason, with the row's own value where that adds something. */
const char *hy_reason_text(hy_run *run, hy_pool *pool, const json_t *reason);

void hy_present_text(const json_t *view, hy_text *out);

#endif

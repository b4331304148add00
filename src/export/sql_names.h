/* Users' names and labels, and numbers, inside SQL; and words on which the dialects differ. */
#ifndef HY_EXPORT_SQL_NAMES_H
#define HY_EXPORT_SQL_NAMES_H

#include "export/export.h"

const char *hy_sql_string(const hy_printer *p, const char *string);
const char *hy_sql_strings(const hy_printer *p, hy_strings strings); /* between commas */
const char *hy_sql_identifier(const hy_printer *p, const char *name);
const char *hy_sql_number(const hy_printer *p, double value);

static inline const char *hy_sql_greatest(const hy_printer *p) {
    return hy_is_postgres(p) ? "GREATEST" : "MAX";
}

/* Ends a subquery, and stops the planner from pasting its columns into each place of use. */
static inline const char *hy_sql_fence(const hy_printer *p) {
    return hy_is_postgres(p) ? "OFFSET 0" : "LIMIT -1 OFFSET 0";
}

#endif

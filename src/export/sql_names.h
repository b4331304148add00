/* Users' names and labels, and numbers, inside SQL. */
#ifndef HY_EXPORT_SQL_NAMES_H
#define HY_EXPORT_SQL_NAMES_H

#include "export/export.h"

const char *hy_sql_string(const hy_printer *p, const char *string);
const char *hy_sql_strings(const hy_printer *p, hy_strings strings); /* between commas */
const char *hy_sql_identifier(const hy_printer *p, const char *name);
const char *hy_sql_number(const hy_printer *p, double value);

#endif

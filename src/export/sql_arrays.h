/* Tables as PostgreSQL's arrays. By default it compiles every operator of a costly query to machine
 * code, which for thousands of branches takes far longer than running them. An array of any size is
 * one. */
#ifndef HY_EXPORT_SQL_ARRAYS_H
#define HY_EXPORT_SQL_ARRAYS_H

#include "export/export.h"

/* Up to this many branches read better as a CASE. */
enum { HY_FEW_BRANCHES = 20 };

void hy_append_sql_array(const hy_printer *p, const double *values, size_t count, const char *type,
                         hy_text *out);

/* Each writes a term of that operation. */
void hy_spell_array_bin(const hy_printer *p, const hy_term *term, hy_text *out);
void hy_spell_array_lookup(const hy_printer *p, const hy_term *term, hy_text *out);
void hy_spell_array_gather(const hy_printer *p, const hy_term *term, hy_text *out);
void hy_spell_array_trees(const hy_printer *p, const hy_term *term, hy_text *out);

#endif
